# Batuta's settings for this project. Commit this file.
version: 1

# A runner is the program that runs an agent: claude, codex, acp, vscode-lm or command.
# Agents use "default" unless "agents" names another, as in: agents: { qa: { runner: local } }
runners:

limits:
  parallel: 4
  stage_timeout: 60m
