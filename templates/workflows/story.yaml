workflow:
  id: story
  name: Build a story
  description: From a request to reviewed code. The developer and the reviewer take turns until it is approved.
  inputs:
    request: { description: What should be built? }
  stages:
    - { id: write, agent: po, task: create-story, inputs: [request], outputs: { story_file: file } }
    - id: until-approved
      type: loop
      until: verdict == 'approve'
      max_turns: 3
      stages:
        - id: develop
          agent: dev
          task: develop-story
          inputs: [story_file, { qa_report: { optional: true } }]
          outputs: [code_changes]
        - id: review
          agent: qa
          task: qa-gate
          access: read
          inputs: [story_file, code_changes]
          outputs:
            verdict: { description: Exactly "approve" or "reject". }
            qa_report: text
