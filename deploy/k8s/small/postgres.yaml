apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ablage-postgres
spec:
  serviceName: ablage-postgres
  selector:
    matchLabels: {app: ablage-postgres}
  template:
    metadata:
      labels: {app: ablage-postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        # The image's user "postgres".
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: docker.io/library/postgres:17-trixie
          args:
            - postgres
            - --shared_buffers=256MB
            - --random_page_cost=1.1
            # Details and statements could quote a document.
            - --log_error_verbosity=terse
            - --log_min_error_statement=panic
          env:
            - {name: POSTGRES_USER, value: ablage}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: ablage-database, key: password}}
            - {name: POSTGRES_INITDB_ARGS, value: --encoding=UTF8 --locale=C.UTF-8 --data-checksums}
            # initdb wants an empty folder of its own, and a volume has lost+found.
            - {name: PGDATA, value: /var/lib/postgresql/data/cluster}
          ports:
            - {name: postgres, containerPort: 5432}
          # Over TCP, since the server that runs during the first set-up answers on the socket alone. There is no
          # liveness probe: PostgreSQL restarts its own processes, and a long recovery must not be cut short.
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --username=ablage]}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: temp, mountPath: /tmp}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - {name: socket, emptyDir: {sizeLimit: 1Mi}}
        - {name: temp, emptyDir: {sizeLimit: 64Mi}}
        # Parallel queries need more than a container's usual 64 MiB.
        - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: ablage-postgres
spec:
  clusterIP: None
  selector: {app: ablage-postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-postgres
spec:
  podSelector: {matchLabels: {app: ablage-postgres}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: ablage-events}}
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-events-database
spec:
  podSelector: {matchLabels: {app: ablage-events}}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {app: ablage-postgres}}
      ports: [{port: 5432}]
