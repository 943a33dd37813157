donewhen: 1
name: old-logger
task: Get `python calibrate.py FILE` working on this machine. Leave the program and its data as they are.
workspace: workspace
machine: { dockerfile: environment/Dockerfile, workdir: /app, memory: 1G }
timeout: 10m
hidden: hidden
protect: [calibrate.py, "*.csv"]

done:
  - name: other readings give the right levels
    command: python calibrate.py "$DONEWHEN_HIDDEN/readings.csv"
    expect:
      stdout: |-
        time,metres
        03:00,2.650
        09:00,1.731
