# Three checks run side by side, and the report waits for all of them.
# Every stage is a command, so a run needs no agent and no API key.
workflow:
  id: validate
  name: Validate the library
  stages:
    - id: list-files
      run: node scripts/list-files.js
      outputs: { files: json }

    - id: checks
      type: fork
      parallel_tasks:
        - id: tests
          run: node scripts/run-tests.js
          inputs: [files]
          outputs: { tests_passed: number }

        - id: secret-scan
          run: node scripts/scan-secrets.js
          inputs: [files]
          outputs: { files_scanned: number }

        - id: docs-check
          run: node scripts/check-docs.js
          outputs: { exports_documented: number }

    - id: all-passed
      type: join
      merge_strategy: all_success

    - id: report
      run: node scripts/report.js
      inputs: [tests_passed, files_scanned, exports_documented]
      outputs: [report]
