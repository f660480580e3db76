import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { encodeMessage } from '../../protocol/wire';

/** Loads `page` from `dist/`, with a content security policy that blocks every other script and resource. */
export function loadWebviewPage(webview: vscode.Webview, extensionUri: vscode.Uri, page: string): void {
  const distUri = vscode.Uri.joinPath(extensionUri, 'dist');
  const getAssetUrl = (fileExtension: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(distUri, `${page}.${fileExtension}`)).toString();
  const nonce = randomBytes(16).toString('base64');
  const { cspSource } = webview;
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${cspSource}; font-src ${cspSource}; img-src ${cspSource} data:`;
  const { bundle } = vscode.l10n;
  const translations = bundle ? JSON.stringify(bundle).replaceAll('<', '\\u003c') : '';
  webview.options = { enableScripts: true, localResourceRoots: [distUri] };
  // Cytoscape injects a <style>, which the policy forbids, unless it finds an element with that id.
  webview.html = `<!doctype html>
<html lang="${bundle ? vscode.env.language : 'en'}">
  <head>
    <meta charset="utf-8">
    <title>Batuta</title>
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${getAssetUrl('css')}">
  </head>
  <body>
    <i id="__________cytoscape_stylesheet" hidden></i>
    <div id="root"></div>
    <script id="l10n" type="application/json">${translations}</script>
    <script nonce="${nonce}" src="${getAssetUrl('js')}"></script>
  </body>
</html>`;
}

export function postToWebview(webview: vscode.Webview, message: object): void {
  void webview.postMessage(encodeMessage(message));
}
