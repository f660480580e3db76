import { type ClientContext, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';

/**
 * Modes in which an agent requests permission before a tool call. Some agents default to one in which a model grants it
 * instead of the user.
 */
const PERMISSION_REQUEST_MODES = ['default', 'read-only'];

/** Opens a session in `cwd`, selects a mode that requests permissions and `model`, and returns the session id. */
export async function openAcpSession(agent: ClientContext, cwd: string, model: string | undefined): Promise<string> {
  const initializeResponse = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  if (initializeResponse.protocolVersion !== PROTOCOL_VERSION)
    throw new Error(
      `The agent uses version ${initializeResponse.protocolVersion} of the protocol, and Batuta ${PROTOCOL_VERSION}.`,
    );
  const { sessionId, modes, configOptions } = await agent.request('session/new', { cwd, mcpServers: [] });
  const modeId = PERMISSION_REQUEST_MODES.find((mode) => modes?.availableModes.some(({ id }) => id === mode));
  if (modeId && modeId !== modes?.currentModeId) await agent.request('session/set_mode', { sessionId, modeId });
  if (model === undefined) return sessionId;
  const configId = configOptions?.find(({ category }) => category === 'model')?.id;
  if (configId === undefined)
    throw new Error('The agent offers no choice of model. Remove "model", and name it in "command".');
  await agent.request('session/set_config_option', { sessionId, configId, value: model });
  return sessionId;
}
