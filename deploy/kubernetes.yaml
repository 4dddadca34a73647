# One model behind a service that grows with its load. docs/guides/deployment.md builds the image and the secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wing
spec:
  selector:
    matchLabels: {app: wing}
  template:
    metadata:
      labels: {app: wing}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: landmarkd
          image: registry.example/wing:1
          args: [serve, --model, wing=/models/wing.landmarkd]
          env:
            - name: LANDMARKD_DETECT_KEY
              valueFrom:
                secretKeyRef: {name: wing, key: detect-key}
          ports:
            - {name: http, containerPort: 8000}
          # The port opens once the model has answered.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # A pod that is stopping still gets requests until the service has dropped it.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "1", memory: 2Gi} # large photos and queues need more: see docs/reference/limits.md
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: wing
spec:
  selector: {app: wing}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: wing
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wing}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 50}
