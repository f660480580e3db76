import { stringify } from 'yaml';
import { Sandbox } from './sandbox';
import { spawnInTerminal } from './terminal';

// The agent for every role. Sources $MARKS/<card title>.<stage> or else $MARKS/<stage>, and otherwise runs a default.
const AGENT_SCRIPT = String.raw`
cat > "$BATUTA_OUTPUTS/prompt"; export PROMPT="$BATUTA_OUTPUTS/prompt"
export NAME=$(sed -n '1s/^# T[^:]*: //p' "$BATUTA_INPUTS/card")
echo "$NAME $BATUTA_STAGE" >> "$MARKS/log"; cp "$PROMPT" "$MARKS/prompt.$NAME.$BATUTA_STAGE"
say() { printf '{"status":"done","summary":"%s","outputs":{%s},"usage":{"inputTokens":10,"costUsd":0.01}}' "$1" "$2" > "$BATUTA_RESULT"; }
approve() { say "Looks right." '"verdict":"approve"'; }
reject() { say "$1" '"verdict":"reject"'; }
once() { mkdir "$MARKS/once.$NAME.$BATUTA_STAGE" 2>/dev/null; }
hold() { echo held >> "$MARKS/$1.held"; until [ -e "$MARKS/$1" ]; do sleep 0.05; done; }
write() { mkdir -p src; echo "$NAME" >> "src/$NAME.js"; say "Wrote $NAME."; }
for script in "$MARKS/$NAME.$BATUTA_STAGE" "$MARKS/$BATUTA_STAGE"; do [ -e "$script" ] && { . "$script"; exit; }; done
case $BATUTA_STAGE in implement) write;; consults) say "Sums add up." '"opinion":"agree"';; *) approve;; esac
`;

export const BILLING_FILES = {
  '.agents/choreography.yaml': stringify({
    rules: [
      {
        id: 'money',
        paths: ['src/pay*'],
        agents: [
          { id: 'billing', type: 'domain', autonomy: ['consult_post'], skills: ['unasked'] },
          { id: 'auditor', autonomy: ['activate', 'invoke_skill'], skills: ['audit'] },
          { id: 'bystander', type: 'domain', autonomy: ['activate'] },
        ],
      },
    ],
  }),
  '.agents/domain/billing.agent.yaml': 'id: billing\nvalidate: Totals are in cents.\n',
  '.skills/audit.skill.yaml': 'id: audit\ndescription: Look for lost money.\n',
};

/** A repository whose card agents are a shell script. The agent writes `src/<card title>.js`. */
export class CardProject extends Sandbox {
  constructor(files: Record<string, string> = {}, boardConfig: object = {}) {
    super({ 'README.md': 'A project.\n', '../agent.sh': AGENT_SCRIPT, ...files });
    const runners = { default: { type: 'command', command: ['sh', this.resolvePath('../agent.sh')] } };
    this.writeConfig({ runners, board: { checks: ['test ! -e broken'], ...boardConfig } }).commit();
  }

  /** Sets the agent's script for `stageSelector`, which is `<stage id>` or `<card title>.<stage id>`. */
  setAgentScript(stageSelector: string, script: string) {
    return this.write({ [`../marks/${stageSelector}`]: script });
  }

  async createCardWithCli(title: string, ...flags: string[]): Promise<string> {
    return (
      await this.runCliJson(
        'card',
        'create',
        '--title',
        title,
        '--description',
        'Write its file.',
        '--criteria',
        'It works',
        '--in-scope',
        'src',
        ...flags,
      )
    ).id;
  }

  showCard(id: string) {
    return this.runCliJson('card', 'show', id);
  }

  /** Runs `batuta card <args>` in a terminal, answers "y" once `expectedPrompt` matches, and returns the terminal. */
  async confirmCardCommand(args: string[], expectedPrompt = /\[y\/N\]/) {
    const terminal = spawnInTerminal(this, 'card', ...args);
    await terminal.answer(expectedPrompt, 'y');
    return terminal;
  }

  /** Runs and confirms `batuta card <args>`, and returns its exit code. */
  async runConfirmedCardCommand(...args: string[]) {
    return (await this.confirmCardCommand(args)).done;
  }
}

export const formatStatusHistory = (card: { history: { to?: string }[] }) =>
  card.history.flatMap(({ to }) => to ?? []).join(' ');
