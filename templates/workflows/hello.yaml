workflow:
  id: hello
  name: A first run
  description: Three commands run side by side, and meet at a join. It needs no agent, and changes no file.
  stages:
    - { id: greet, run: echo Hello }
    - type: fork
      parallel_tasks:
        - { id: strings, run: echo The strings are ready }
        - { id: winds, run: echo The winds are ready }
        - { id: drums, run: echo The drums are ready }
    - { id: together, type: join }
    - { id: play, run: echo Bravo }
