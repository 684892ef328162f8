# Valid objects that use as many fields as can stand together. The differential test mutates them.
apiVersion: v1
kind: Pod
metadata:
  name: demo
  labels: {app: demo}
  annotations:
    example.com/note: text
    container.apparmor.security.beta.kubernetes.io/app: runtime/default
    controller.kubernetes.io/pod-deletion-cost: "5"
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: demo, uid: abc, controller: true}]
spec:
  serviceAccountName: demo
  hostNetwork: true
  restartPolicy: Never
  containers:
    - {name: app, image: app, ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: demo}
spec:
  replicas: 2
  minReadySeconds: 5
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
  selector:
    matchLabels: {app: demo}
    matchExpressions: [{key: tier, operator: In, values: [web]}]
  template:
    metadata: {labels: {app: demo, tier: web}, annotations: {note: text}}
    spec:
      securityContext:
        runAsUser: 1000
        seccompProfile: {type: Localhost, localhostProfile: a.json}
        supplementalGroups: [1]
        sysctls: [{name: net.core.somaxconn, value: "1"}]
      initContainers:
        - {name: setup, image: app}
      containers:
        - name: app
          image: app
          ports: [{name: http, containerPort: 80, hostPort: 80}, {name: dns, containerPort: 53, protocol: UDP}]
          env:
            - {name: A, value: a}
            - {name: B, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
            - {name: C, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: D, valueFrom: {secretKeyRef: {name: demo, key: a}}}
            - {name: E, valueFrom: {configMapKeyRef: {name: demo, key: a}}}
          envFrom: [{configMapRef: {name: demo}, prefix: P_}, {secretRef: {name: demo}}]
          resources:
            limits: {cpu: "1", memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
            requests: {cpu: 100m, memory: 1Gi, example.com/gpu: 1}
          livenessProbe: {httpGet: {port: http, path: /, httpHeaders: [{name: X-A, value: b}]}, periodSeconds: 5}
          readinessProbe: {tcpSocket: {port: 80}}
          startupProbe: {exec: {command: [ok]}}
          lifecycle: {preStop: {exec: {command: [stop]}}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {add: [NET_ADMIN]}, windowsOptions: {runAsUserName: me}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: demo}
spec:
  updateStrategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {app: demo}}
  template:
    metadata: {labels: {app: demo}}
    spec:
      containers:
        - name: app
          image: app
          volumeMounts: [{name: config, mountPath: /a, subPath: a}, {name: host, mountPath: /b, mountPropagation: HostToContainer}]
          volumeDevices: [{name: claim, devicePath: /dev/a}]
      volumes:
        - {name: config, configMap: {name: demo, defaultMode: 420, items: [{key: a, path: a}]}}
        - {name: secret, secret: {secretName: demo}}
        - {name: host, hostPath: {path: /a, type: Directory}}
        - {name: claim, persistentVolumeClaim: {claimName: demo}}
        - {name: empty, emptyDir: {sizeLimit: 1Gi}}
        - {name: nfs, nfs: {server: a, path: /a}}
        - {name: csi, csi: {driver: example.com, nodePublishSecretRef: {name: demo}}}
        - {name: iscsi, iscsi: {targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 0}}
        - name: downward
          downwardAPI:
            items:
              - {path: a, fieldRef: {fieldPath: metadata.labels}}
              - {path: b, resourceFieldRef: {containerName: app, resource: limits.cpu}}
        - name: projected
          projected:
            sources:
              - secret: {name: demo, items: [{key: a, path: a}]}
              - configMap: {name: demo, items: [{key: a, path: b}]}
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: demo}
spec:
  selector: {matchLabels: {app: demo}}
  template:
    metadata: {labels: {app: demo}}
    spec:
      containers: [{name: app, image: app}]
      nodeSelector: {disk: ssd}
      dnsPolicy: None
      dnsConfig: {nameservers: [10.0.0.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
      hostAliases: [{ip: 10.0.0.1, hostnames: [a]}]
      readinessGates: [{conditionType: example.com/ready}]
      tolerations: [{key: a, value: b, effect: NoExecute, tolerationSeconds: 5}, {operator: Exists}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: demo}}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: a, operator: In, values: [b]}, {key: c, operator: Gt, values: ["1"]}]
                matchFields: [{key: metadata.name, operator: In, values: [a]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm: {topologyKey: zone, namespaces: [a], labelSelector: {matchExpressions: [{key: a, operator: In, values: [b]}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: recent-fields}
template:
  spec:
    os: {name: linux}
    hostUsers: false
    resources: {limits: {cpu: "2"}, requests: {cpu: "1"}}
    resourceClaims: [{name: gpu, resourceClaimName: gpu}]
    schedulingGates: [{name: wait}]
    initContainers:
      - {name: sidecar, image: app, restartPolicy: Always, readinessProbe: {grpc: {port: 90}}}
    containers:
      - name: app
        image: app
        lifecycle: {preStop: {sleep: {seconds: 5}}}
        resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
        resources: {claims: [{name: gpu}], limits: {cpu: "1"}, requests: {cpu: 500m}}
        securityContext: {procMount: Unmasked, appArmorProfile: {type: RuntimeDefault}}
        volumeMounts: [{name: scratch, mountPath: /a, readOnly: true, recursiveReadOnly: Enabled}]
    topologySpreadConstraints:
      - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [hash], labelSelector: {matchLabels: {a: b}}}
    volumes:
      - {name: picture, image: {reference: app}}
      - name: scratch
        ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: demo}
spec:
  selector: {app: demo}
  template: {metadata: {labels: {app: demo}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: demo}
spec:
  serviceName: demo
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  selector: {matchLabels: {app: demo}}
  template:
    metadata: {labels: {app: demo}}
    spec:
      containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  template: {metadata: {labels: {app: demo}}, spec: {restartPolicy: OnFailure, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 5
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: app, operator: In, values: [1, 2]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: demo}
spec:
  schedule: "*/5 * * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: Service
metadata: {name: internal}
spec:
  selector: {app: demo}
  ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: balanced}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  externalIPs: [192.0.2.1]
  loadBalancerSourceRanges: [10.0.0.0/8]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  ports: [{port: 80, nodePort: 30080}]
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: example.com}}
---
apiVersion: v1
kind: Endpoints
metadata: {name: demo}
subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{name: a, port: 80}, {name: b, port: 81}]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: demo}
addressType: IPv4
endpoints: [{addresses: [10.0.0.1]}]
ports: [{name: a, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: demo}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
  tls: [{hosts: ["*.example.com"], secretName: demo}]
  rules:
    - host: example.com
      http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: demo, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: beta}
spec:
  tls: [{hosts: [example.com], secretName: demo}]
  rules: [{host: example.com, http: {paths: [{path: /a, backend: {serviceName: demo, servicePort: 80}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: demo}
spec: {controller: example.com/edge, parameters: {kind: Settings, name: a}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: demo}
spec:
  podSelector: {matchLabels: {app: demo}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{podSelector: {}, namespaceSelector: {}}], ports: [{port: http}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 53, protocol: UDP}]}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {a: b}, binaryData: {c: YQ==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: YQ==}, stringData: {tls.key: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: demo, finalizers: [example.com/hold]}, imagePullSecrets: [{name: a}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: demo}, spec: {finalizers: [kubernetes]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: demo}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  selector: {matchLabels: {a: b}}
  dataSource: {kind: PersistentVolumeClaim, name: other}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: demo}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /a}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: demo}
provisioner: example.com/disk
parameters: {a: b}
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: example.com}, spec: {volumeLifecycleModes: [Persistent]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: demo, finalizers: [example.com/hold]}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: demo}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: demo}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: demo}
subjects: [{kind: ServiceAccount, name: demo}, {kind: User, name: me}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: demo}
roleRef: {kind: ClusterRole, name: demo}
subjects: [{kind: ServiceAccount, name: demo, namespace: default}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: simple, finalizers: [example.com/hold]}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: demo}, maxReplicas: 3}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: demo}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: demo}
  minReplicas: 2
  maxReplicas: 3
  behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
    - {type: Pods, pods: {metric: {name: a, selector: {matchLabels: {a: b}}}, target: {type: AverageValue, averageValue: 1}}}
    - {type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}
    - {type: Object, object: {describedObject: {kind: Service, name: a}, metric: {name: a}, target: {type: Value, value: 1}}}
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: beta}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: demo}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, targetAverageUtilization: 50}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: demo, labels: {a: b}, finalizers: [example.com/hold]}
spec: {minAvailable: 1, selector: {matchLabels: {app: demo}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: demo}
spec:
  hard: {pods: 5, requests.cpu: "1"}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: demo}
spec:
  limits:
    - {type: Container, min: {cpu: 100m}, defaultRequest: {cpu: 200m}, default: {cpu: "1"}, max: {cpu: "2"}, maxLimitRequestRatio: {cpu: 5}}
    - {type: PersistentVolumeClaim, max: {storage: 1Gi}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: demo, finalizers: [example.com/hold]}, value: 10}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: demo, finalizers: [example.com/hold]}, handler: runc}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: demo, finalizers: [example.com/hold]}
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: demo, namespace: default, path: /mutate}}
    namespaceSelector: {matchLabels: {a: b}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [things, things/status]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: demo}
webhooks:
  - {name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://example.com/check"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: demo}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  validations: [{expression: object.spec.replicas < 5}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: parameters}
spec:
  paramKind: {apiVersion: example.com/v1, kind: Widget}
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  matchConditions: [{name: real, expression: "!request.dryRun"}]
  variables: [{name: most, expression: params.spec.minReplicas}]
  validations: [{expression: object.spec.replicas < 5, messageExpression: "'at most ' + string(params.spec.minReplicas)"}]
  auditAnnotations: [{key: most, valueExpression: string(variables.most)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: demo}
spec: {policyName: demo, validationActions: [Deny]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100, service: {name: a, namespace: b}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .size}]
      schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, default: 1}}}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: demo, labels: {a: b}, finalizers: [hold]}
spec:
  image: app
  minReplicas: 2
  existingSecret: demo
  port: 80
  timeout: 5s
  config: {a: b}
  tags: [a, b]
  endpoints: [{name: a, port: 80}, {name: b}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: restart-rules}
template:
  spec:
    hostnameOverride: demo.example.com
    initContainers:
      - name: setup
        image: app
        restartPolicy: Never
        restartPolicyRules: [{action: Restart, exitCodes: {operator: NotIn, values: [0]}}]
        resizePolicy: [{resourceName: memory, restartPolicy: NotRequired}]
    containers:
      - name: app
        image: app
        restartPolicy: OnFailure
        restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
        env: [{name: A, value: a}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: env-file}
template:
  spec:
    containers:
      - {name: app, image: app, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: settings, path: a.env, key: A}}}]}
    volumes: [{name: settings, emptyDir: {}}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: certificates}
template:
  spec:
    containers: [{name: app, image: app}]
    volumes:
      - name: identity
        projected:
          sources:
            - configMap: {name: demo, items: [{key: a, path: a}]}
            - clusterTrustBundle: {name: "example.com:demo:roots", path: named.pem}
            - clusterTrustBundle: {signerName: example.com/demo, labelSelector: {matchLabels: {a: b}}, path: selected.pem}
            - podCertificate: {signerName: example.com/demo, keyType: ED25519, maxExpirationSeconds: 86400, credentialBundlePath: both.pem}
            - podCertificate: {signerName: kubernetes.io/demo, keyType: RSA4096, keyPath: tls.key, certificateChainPath: tls.crt}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: periodic.example.com}
spec: {nodeAllocatableUpdatePeriodSeconds: 10}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: tokens.example.com}
spec: {tokenRequests: [{audience: a}], serviceAccountTokenInSecrets: true}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: tolerant}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: demo}
  maxReplicas: 3
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 5}}}]
  behavior: {scaleUp: {tolerance: 50m}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: demo, finalizers: [example.com/hold]}
spec:
  reinvocationPolicy: Never
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
    excludeResourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [DELETE], resources: [deployments], resourceNames: [a]}]
  matchConditions: [{name: few, expression: object.spec.replicas < 2}]
  variables: [{name: least, expression: "2"}]
  mutations:
    - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec: Object.spec{replicas: 2}}"}}
    - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/paused', value: true}]"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: demo}
spec:
  policyName: demo
  paramRef: {name: demo, namespace: default, parameterNotFoundAction: Deny}
  matchResources: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]}
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: {name: "example.com:demo:roots", finalizers: [example.com/hold]}
spec:
  signerName: example.com/demo
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBGzCBzqADAgECAgEBMAUGAytlcDAMMQowCAYDVQQDDAFhMCAXDTI2MTIzMTA3
    MTA0NVoYDzIxMjYxMjA3MDcxMDQ1WjAMMQowCAYDVQQDDAFhMCowBQYDK2VwAyEA
    wS+9+/0yiFtObac//2V6k4dNVHZ6kI3Eun/+dFsRk6CjUzBRMB0GA1UdDgQWBBTI
    Tmg+NS9NFCsIkkZrtoG6AQxNIDAfBgNVHSMEGDAWgBTITmg+NS9NFCsIkkZrtoG6
    AQxNIDAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBABewnh4bwaChSbYVn6GJzQJw
    4gWngwD/tbV0vsVjPh3iB9lOJW0jMWrP0MWNP6Z/6TiPcOarZl7I6P3HDwWbgQI=
    -----END CERTIFICATE-----
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: {name: demo, finalizers: [example.com/hold]}
spec:
  deviceSelector: {driver: gpu.example.com, pool: rack/a, device: gpu-0}
  taint: {key: example.com/broken, value: fan, effect: NoSchedule}
---
apiVersion: storagemigration.k8s.io/v1
kind: StorageVersionMigration
metadata: {name: demo}
spec: {resource: {group: example.com, resource: widgets}}
