import path from 'node:path';
import type { Frame } from 'playwright-core';
import { Board } from '../../src/app/board/board';
import { openProject } from '../../src/app/project/open';
import type { CardStatus } from '../../src/core/project/card-enums';
import { type Editor, startEditor } from '../../test/support/editor';
import { writeSyntheticCards } from '../../test/support/synthetic-board';
import { Sandbox } from '../../test/support/sandbox';
import { computeMedian, createRange } from '../measure/stats';
import { formatMs } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';
import { buildBatutaVsix } from '../subjects/vsix';

const CARD_COUNT = 2000;
const START_COUNT = 3;
const MOVE_COUNT = 3;

/**
 * Returns the ms, on the page's clock, from evaluating `action` to the end of the first frame that contains `selector`.
 */
function measurePaintMs(page: Frame, action: string, selector: string): Promise<number> {
  return page.evaluate(`new Promise((resolve, reject) => {
    const start = performance.now();
    setTimeout(() => reject(new Error('Nothing was painted.')), 20000);
    const look = () => document.querySelector(${JSON.stringify(selector)})
      ? setTimeout(() => resolve(Math.round(performance.now() - start)))
      : requestAnimationFrame(look);
    ${action};
    requestAnimationFrame(look);
  })`);
}

async function measureMoveMs(page: Frame, from: CardStatus, to: CardStatus, menuItem: string): Promise<number> {
  const card = page.locator(`[data-status="${from}"]`).first();
  const id = await card.getAttribute('data-card');
  await card.press('m');
  await page.getByRole('menuitem', { name: menuItem }).focus();
  return measurePaintMs(page, 'document.activeElement.click()', `[data-card="${id}"][data-status="${to}"]`);
}

/** Measures opening the board in a new tab, which has no cached cards. The driver polls every 50 ms. */
async function measureOpenMs(editor: Editor): Promise<number> {
  await editor.runPaletteCommand('View: Close All Editors');
  await editor.runPaletteCommand('Batuta: Open Board');
  await editor.selectQuickPickItem('large');
  const start = performance.now();
  await editor.waitForWebview(`[data-cards="${CARD_COUNT}"] .card`);
  return Math.round(performance.now() - start);
}

interface PanelTimings {
  paint: number;
  opening: number;
  moves: number[];
  starts: number[];
}

/** Opens the panel on an empty project, then switches to a nested project with `CARD_COUNT` cards. */
async function measurePanel(vsix: string): Promise<PanelTimings> {
  const sandbox = new Sandbox({ 'large/.aios-core/workflows/main.yaml': 'workflow: { id: main }\n' }).commit();
  sandbox.runGit('init', 'large');
  const largeProjectPath = sandbox.resolvePath('large');
  const board = new Board(openProject(largeProjectPath));
  writeSyntheticCards(board, CARD_COUNT);
  const editor = await startEditor({ workspace: sandbox.root, vsix });
  try {
    await editor.openFile('large/.aios-core/workflows/main.yaml');
    await editor.runPaletteCommand('Batuta: Open Board');
    await editor.selectQuickPickItem(path.basename(sandbox.root));
    const page = await editor.waitForWebview('.board select');
    // Exclude the window's startup from the measurement.
    await editor.page.waitForTimeout(3000);
    const selectProjectScript = `const select = document.querySelector('select');
      select.value = ${JSON.stringify(largeProjectPath)};
      select.dispatchEvent(new Event('change', { bubbles: true }))`;
    const paint = await measurePaintMs(page, selectProjectScript, `[data-cards="${CARD_COUNT}"] .card`);
    const [moves, starts]: number[][] = [[], []];
    for (let i = 0; i < MOVE_COUNT; i++) moves.push(await measureMoveMs(page, 'review', 'test', 'Move to In test'));
    starts.push(await measureMoveMs(page, 'todo', 'doing', 'Start'));
    return { paint, moves, starts, opening: await measureOpenMs(editor) };
  } finally {
    await editor.stop();
  }
}

function createRow(label: string, durationsMs: number[]): ReportRow {
  return { label, ours: `${formatMs(computeMedian(durationsMs))} (${durationsMs.join(', ')})` };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const vsix = await buildBatutaVsix();
  const allTimings: PanelTimings[] = [];
  for (const start of createRange(START_COUNT)) {
    console.error(`Board panel: start ${start + 1} of ${START_COUNT}`);
    allTimings.push(await measurePanel(vsix));
  }
  const collectDurations = (key: keyof PanelTimings): number[] => allTimings.flatMap((timings) => timings[key]);
  return {
    rows: [
      createRow('Board panel: choosing a project to 2,000 cards painted', collectDurations('paint')),
      createRow('Board panel: the same in a new tab, with VS Code making the webview', collectDurations('opening')),
      createRow('Board panel: a click to the move stored and painted', collectDurations('moves')),
      createRow('Board panel: the same for Start, which has git snapshot the files', collectDurations('starts')),
    ],
  };
}
