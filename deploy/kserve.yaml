# Untested: this has not been applied to a cluster. Put in your own image and storage, and make the token:
#   kubectl create secret generic sylvite --from-literal=token="$(openssl rand -hex 32)"
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: minilm
spec:
  predictor:
    minReplicas: 2
    # Longer than --timeout, so that draining can finish.
    terminationGracePeriodSeconds: 45
    containers:
      - name: kserve-container
        image: registry.example.com/sylvite
        # A processor limit is a quota that the server does not see, so --workers repeats it.
        args: ["minilm=/mnt/models", "--workers=2"]
        env:
          # A folder from `sylvite compile --target native`, which KServe puts at /mnt/models.
          - name: STORAGE_URI
            value: pvc://models/minilm
          - name: SYLVITE_TOKEN
            valueFrom:
              secretKeyRef: { name: sylvite, key: token }
        ports:
          - containerPort: 8000
            protocol: TCP
        readinessProbe:
          httpGet: { path: /v2/health/ready, port: 8000 }
        livenessProbe:
          httpGet: { path: /v2/health/live, port: 8000 }
        resources:
          limits: { cpu: "2", memory: 2Gi }
