export const CHOREOGRAPHY_PATH = '.agents/choreography.yaml';

/** A small project with every kind of graph node. Its only defect is that the graph has not been exported. */
export const SHOP_PROJECT_FILES: Record<string, string> = {
  [CHOREOGRAPHY_PATH]: `rules:
  - id: payments
    paths:
      - src/billing/**
      - '**/*.sql'
    agents:
      - id: backend
        autonomy: [activate, invoke_skill]
        skills: [review-schema]
      - id: finance
        type: domain
  - id: specs
    paths: [docs/specs/**]
    agents: [backend]
  - id: always
    when: [pull_request]
    paths: ['**']
    agents: [{ id: qa, extra: key }]
`,
  '.agents/backend.agent.yaml': `id: backend
name: Back end
scope: { paths: [src/**] }
skills: [run-tests]
consult: { domain: [finance], specialists: [sql] }
guardrails:
  no-secrets: true
  may_merge: false
  max_files: 40
`,
  '.agents/qa.agent.yaml': 'id: qa\n',
  '.agents/domain/finance.agent.yaml': 'id: finance\n',
  '.agents/specialists/sql.agent.yaml': 'id: sql\n',
  '.skills/review-schema.skill.yaml': 'id: review-schema\ndescription: |\n  Reads migrations.\n',
  '.skills/run-tests.skill.yaml': 'id: run-tests\n',
  'docs/specs/_template.spec.yaml': 'id: template\n',
  'docs/specs/shop/refunds.spec.yaml': `id: refunds
acceptance:
  - id: 1.10
    covered_by: [RefundTests, LedgerTests]

  - id: AC-2
harness: { agents: [qa] }
guardrails: [no-secrets]
`,
  '.github/workflows/checks.yaml': 'jobs: { scan: { steps: [run: ./scripts/scan.sh] } }\n',
  '.batuta/config.yaml': 'graph:\n  critical_rules: [payments]\n  guardrails: { no-secrets: checks.yaml }\n',
  'scripts/scan.sh': 'check no-secrets\n',
  'src/billing/invoice.ts': '',
  'db/schema.sql': '',
};
