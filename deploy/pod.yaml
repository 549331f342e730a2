# An example of a pool's pod template. codiva sets the command, and makes a Job of it for each working session.
apiVersion: v1
kind: Pod
spec:
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
  containers:
    - name: codiva
      image: registry.example.com/codiva:2.0.0
      # ANTHROPIC_API_KEY for Claude, OPENAI_API_KEY for Codex, and whatever the project's tests need.
      envFrom:
        - secretRef:
            name: codiva-keys
      lifecycle:
        postStart:
          exec:
            # Codex takes its key from a login, and not from the environment.
            command: [sh, -c, '[ -z "$OPENAI_API_KEY" ] || printenv OPENAI_API_KEY | codex login --with-api-key']
      resources:
        requests: { cpu: "1", memory: 2Gi }
        limits: { memory: 4Gi }
      volumeMounts:
        - { name: home, mountPath: /home/node }
  volumes:
    - name: home
      emptyDir: {}
