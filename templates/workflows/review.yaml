workflow:
  id: review
  name: Review in parallel
  description: Three agents read the project at once, and the organizer merges what they find. No file is changed.
  organizer: aios-master
  stages:
    - id: readers
      type: fork
      parallel_tasks:
        - { id: code, agent: qa, task: review-code, access: read, outputs: [defects] }
        - { id: security, agent: security, task: security-scan, access: read, outputs: [risks] }
        - { id: docs, agent: dev, task: check-documentation, access: read, outputs: [doc_gaps] }
    - id: merge
      type: join
      merge_strategy: all_success
      organizer_merges: [defects, risks, doc_gaps]
      outputs: [report]
