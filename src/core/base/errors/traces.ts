import { defineInputError, defineStateError } from './definition';

export const TRACE_ERRORS = {
  'trace-destination-missing': defineInputError(
    'No trace destination is configured. Enable "agent_lightning" in core-config.yaml, or set "otlp_endpoint" in {configFile}.',
  ),
  'outbox-lock-timeout': defineStateError(
    'Timed out after {timeoutSeconds} s waiting for another process to release the trace queue lock. Try again.',
  ),
  'lightning-server-unsupported': defineStateError(
    '{url} is neither an Agent Lightning v0.3 store nor a v1.0 gateway.',
  ),
  'http-request-rejected': defineStateError('The server returned HTTP {status} for {path}: {body}'),
  'http-request-failed': defineStateError('{method} {path} failed: {errorCode}.'),
  'path-not-file': defineInputError('{path} is not a file.'),
  'transcript-too-large': defineInputError('{path} is larger than the limit of {limit} MiB for a transcript.'),
  'transcript-empty': defineInputError('{path} contains no conversation yet.'),
  'transcript-format-unknown': defineInputError('{path} is not a Claude Code or Codex transcript.'),
  'output-is-transcript': defineInputError('{path} is the transcript itself. Specify another output file.'),
  'output-is-directory': defineInputError('{path} is a directory. Specify an output file.'),
};
