/** Snippets by context. A stage snippet is inserted after "- ", so its later lines are indented by two spaces. */
export const SNIPPETS = {
  file: {
    'a workflow': 'workflow:\n  id: ${1:$TM_FILENAME_BASE}\n  stages:\n    - $0',
  },
  stage: {
    'an agent stage': 'agent: $1\n  task: $2\n  outputs: [${3:result}]',
    'a command stage': 'id: ${1:tests}\n  run: ${2:npm test}',
    'a fork and its join':
      'type: fork\n  parallel_tasks:\n    - task: $1\n    - task: $2\n- type: join\n  merge_strategy: ${3|all_success,any_success,majority|}',
    'a conditional': 'type: conditional\n  condition: $1\n  if_true:\n    - $2\n  if_false:\n    - $3',
    'a loop': "type: loop\n  until: ${1:verdict} == '${2:approve}'\n  stages:\n    - task: $3\n      outputs: [$1]",
    'an approval': 'type: approval\n  message: ${1:Continue?}',
  },
  task: {
    'a task': '# ${1:$TM_FILENAME_BASE}\n\n${2:What it is for.}\n\n## Step-by-Step Execution\n\n### Step 1: $3\n\n$0',
    'a step': '### Step ${1:1}: $2\n\n$0',
  },
  story: {
    'a Workflow Execution section':
      '## Workflow Execution\n\n**Workflow:** $1\n\n- Task 1: `$2` (task workflow: ${3:3} steps)\n',
  },
};
