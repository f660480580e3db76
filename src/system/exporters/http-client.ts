import { OperationError } from '../../core/base/errors/operation-error';
import { truncateText } from '../../core/base/truncate';

const REQUEST_TIMEOUT_MS = 10_000;

/** An HTTP client for a JSON API at the base URL `url`. */
export class JsonHttpClient {
  constructor(
    readonly url: string,
    private readonly headers: Record<string, string> = {},
  ) {}

  /** Sends a GET request for `path`. Returns undefined on status 404. */
  async find<T>(path: string): Promise<T | undefined> {
    const response = await this.fetch('GET', path);
    return response.status === 404 ? undefined : this.parseResponse<T>(response);
  }

  async send<T>(method: 'POST' | 'PATCH', path: string, body: object): Promise<T> {
    return this.parseResponse<T>(await this.fetch(method, path, body));
  }

  private fetch(method: string, path: string, body?: object): Promise<Response> {
    return fetch(this.url + path, {
      method,
      headers: { ...this.headers, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      // The user's consent covers only this origin.
      redirect: 'error',
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    }).catch((error: unknown) => {
      const { message, cause } = error as Error;
      const { code = (cause as Error | undefined)?.message ?? message } = (cause ?? {}) as NodeJS.ErrnoException;
      throw new OperationError('http-request-failed', { method, path, errorCode: code });
    });
  }

  private async parseResponse<T>(response: Response): Promise<T> {
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    if (response.ok) return (isJson && text ? JSON.parse(text) : {}) as T;
    throw new OperationError('http-request-rejected', {
      status: String(response.status),
      path: new URL(response.url).pathname,
      body: truncateText(text, 200),
    });
  }
}
