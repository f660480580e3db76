// Instructions for the agent actions that Batuta defines. They are hashed into stage fingerprints.

export const SPLIT_WORK_PROMPT =
  'You are the organizer of this workflow. Split the work described below among workers. They run at the same time, ' +
  'each in its own copy of the project, and see only their task and your instructions. Their edits are merged ' +
  'afterwards, so give no two of them the same files. Do none of the work yourself.';

export const MERGE_RESULTS_PROMPT =
  'You are the organizer of this workflow. Its parallel branches have finished, and their results are your inputs. ' +
  'Merge them into the outputs asked for below. Say where they disagree, and which are missing.';

export const RESOLVE_CONFLICT_PROMPT =
  'Two parallel branches of this workflow changed the same lines, and git could not merge them. The files are among ' +
  'your inputs. Edit each so that it keeps what both sides meant, and remove every conflict marker. Change nothing ' +
  'else. If the two cannot both hold, end as blocked and say why.';

export const CRITIQUE_PROMPT =
  'Your inputs are a prompt for a coding agent, and accounts of what the agent did with it on some cases. Say what ' +
  'in the prompt led to the failures or the waste, and what it should say instead. Keep to lessons that would hold ' +
  'for other cases too. Do not write the new prompt.';

export const REWRITE_PROMPT =
  'Your inputs are a prompt for a coding agent, and a critique of it. Rewrite the prompt to meet the critique. Keep ' +
  'its language, its headings and whatever the critique does not fault, and put no answer to a single case in it. ' +
  'Give the whole new prompt, and nothing else, as your output.';

export const REQUIRED_REVIEW_PROMPT =
  'A rule of this project calls on you for the change described in your inputs. The input "consult" has the manifest ' +
  'of the domain or the skill that you stand for. Judge the change by that alone, and run none of its scripts. Give ' +
  'the opinion "object" if it breaks something that the manifest asks for, and say what in your summary.';
