import { defineInputError, defineStateError } from './definition';

export const PROJECT_ERRORS = {
  'workflow-already-converted': defineInputError('{file} is already a Batuta workflow.'),
  'converted-file-exists': defineStateError('{file} exists. Remove it to convert again.'),
  'graph-empty': defineInputError(
    'There is no graph in {directory}: it has no tasks or workflows, and no manifests in {agentsDirectory}, {skillsDirectory} or {specsDirectory}.',
  ),
  'graph-incomplete': defineStateError('Nothing was exported: part of the graph could not be read.'),
  'file-write-failed': defineStateError('{file} could not be written: {reason}'),
  'graph-output-occupied': defineStateError(
    'Nothing was exported: {file} is not a graph. Move it, or change "graph.output" in {configFile}.',
  ),
  'path-length-invalid': defineInputError('Specify a path of 1 to {limit} characters.'),
  'path-outside-project': defineInputError('{path} is outside the project, {directory}.'),
  'changed-files-require-git': defineInputError(
    'The changed files cannot be listed: {directory} is not in a git repository.',
  ),
  'graph-node-not-found': defineInputError('No {kind} is named "{name}".{suggestion}'),
  'input-not-found': defineInputError('The workflow "{workflowId}" has no input "{name}".{suggestion}'),
  'input-unexpected': defineInputError('The workflow "{workflowId}" has no input "{name}". It takes no inputs.'),
  'inputs-missing': defineInputError('Nothing was started: the run needs a value for {inputNames}.'),
  'input-invalid': defineInputError('The input "{name}" {reason}.'),
  'path-not-found': defineInputError('{path} does not exist.'),
  'file-unreadable': defineInputError('{file} was not modified, because it cannot be read.'),
  'config-invalid': defineInputError('Operation aborted: fix {file} first.'),
  'test-command-unknown': defineInputError(
    'No test command was detected for this project. Set "tests: { all: <command> }" in its config.',
  ),
  'command-spawn-failed': defineStateError('{command} could not be started: {reason}.'),
  'runner-command-required': defineInputError('A runner of the type {runnerType} requires a command.'),
  'runner-command-unexpected': defineInputError('A runner of the type {runnerType} takes no command.'),
  'workflow-not-found': defineInputError('No workflow is named "{name}".{suggestion}'),
  'project-has-no-workflows': defineInputError(
    'No workflow is named "{name}". This project has none yet in .aios-core/workflows.',
  ),
  'workflow-name-ambiguous': defineInputError(
    '{workflowCount} workflows are named "{name}". Name one by its file: {fileNames}.',
  ),
  'workflow-has-error': defineInputError('Nothing was started: {file} has an error.'),
  'workflow-has-errors': defineInputError('Nothing was started: there are {errorCount} errors in {paths}.'),
  'rename-name-invalid': defineInputError(
    '"{name}" cannot be a name. Use up to 100 letters, digits, "_", "-" and ".", starting with a letter or digit.',
  ),
  'rename-syntax-error': defineInputError('Fix the YAML of {file} first: it may also refer to "{name}".'),
  'rename-name-taken': defineInputError('There is already a {kind} named "{name}".'),
  'rename-id-required': defineInputError('Give this {kind} an "id" first.'),
  'rename-identifier-invalid': defineInputError('"{name}" cannot be used in a condition. Use letters, digits and "_".'),
  'rename-file-exists': defineInputError('{file} already exists.'),
};
