# Annotates each night's new files. Change the image and the bucket. The Secret `newslink` holds
# the bucket's credentials, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: newslink-nightly
spec:
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  # An output folder has one writer.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Each new try goes on from the last commit.
      backoffLimit: 3
      podReplacementPolicy: Failed
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions:
              - {type: DisruptionTarget, status: "True"}
          # Status 2 is a mistake in the command or the credentials, which no retry fixes.
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: newslink
              image: registry.example.com/newslink:cpu
              command: [newslink]
              args:
                - run
                - s3://example-bucket/news
                - --output=s3://example-bucket/nightly
                - --threads=4
              env:
                - name: HOME
                  value: /tmp
              envFrom:
                - secretRef:
                    name: newslink
              resources:
                requests: {cpu: "4", memory: 4Gi}
                limits: {memory: 4Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: tmp
              emptyDir: {}
