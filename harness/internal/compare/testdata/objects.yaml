# The objects of the charts that the differential test generates. Each <<a|b>> is a slot, of which a chart takes one choice.
# The first choice is the likeliest. The test fills in metadata, and RELEASE, PORT and NUMBER, which differ between charts.
# A comment "hook" says that Helm can run the object as a hook where no controller runs.
# hook
apiVersion: v1
kind: ConfigMap
<<|immutable: true|immutable: false>>
data: {a: <<one|two|"{{ .Release.Revision }}"|"{{ randAlpha 8 }}"|1>>}
---
# hook
apiVersion: v1
kind: Secret
<<|type: Opaque|type: example.com/own>>
<<|immutable: true>>
<<data: {a: Yg==}|stringData: {a: b}|stringData: {a: c}|data: {a: {{ dig "data" "a" (randAlpha 6 | b64enc) (lookup "v1" "Secret" .Release.Namespace "RELEASE-a") }} }>>
---
# hook
apiVersion: v1
kind: Secret
stringData: {<<a|b>>: text}
<<|{{ with lookup "v1" "Secret" .Release.Namespace "RELEASE-a" }}# {{ required "no key" .data.a }}{{ end }}|{{ if .Release.IsUpgrade }}{{ fail "no upgrade" }}{{ end }}>>
---
# hook
apiVersion: v1
kind: Service
spec:
  <<|type: ClusterIP|type: NodePort|type: LoadBalancer>>
  <<|clusterIP: None|clusterIP: ""|clusterIP: 10.1.NUMBER.1|clusterIP: 10.1.NUMBER.2>>
  <<|sessionAffinity: ClientIP|sessionAffinity: None>>
  ports: [<<{name: a, port: 80}|{name: b, port: 80}|{name: a, port: 81}|{name: a, port: 80}, {name: b, port: 80, protocol: UDP}|{name: b, port: 80, protocol: UDP}|{name: a, port: 80, targetPort: web}>>]
---
# hook
apiVersion: v1
kind: Service
spec:
  type: <<NodePort|LoadBalancer>>
  <<|externalTrafficPolicy: Local|loadBalancerClass: example.com/a|loadBalancerClass: example.com/b>>
  ports: [{port: 80, nodePort: <<PORT1|PORT2>><<|, protocol: UDP>>}]
---
apiVersion: v1
kind: Service
spec: {<<type: ExternalName, externalName: example.com|ports: [{port: 80}]|clusterIP: None|type: NodePort, ports: [{port: 80}]>>}
---
# hook
apiVersion: apps/v1
kind: Deployment
spec:
  <<|strategy: {type: Recreate}|strategy: {type: RollingUpdate}|strategy: {type: Recreate, rollingUpdate: null}|strategy: {rollingUpdate: {maxSurge: 0}}|strategy: {rollingUpdate: {maxUnavailable: 0}}>>
  <<|minReadySeconds: 700|minReadySeconds: 700
  progressDeadlineSeconds: 800>>
  selector: {matchLabels: {<<app: a|app: a, tier: b>>}}
  template:
    metadata: {labels: {app: a, tier: b}}
    spec:
      <<|serviceAccountName: a|serviceAccount: b>>
      containers: [{name: a, image: <<"a:1"|"a:2"|a>><<|, imagePullPolicy: Always|, imagePullPolicy: Sometimes|, bogus: 1>>}]
---
apiVersion: apps/v1
kind: <<Deployment|DaemonSet>>
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      volumes: [{name: v<<|, emptyDir: {}|, secret: {secretName: a}|, configMap: {name: a}>>}]
      containers:
        - name: a
          image: a
          env: [<<{name: A, value: a}|{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}|{name: A, value: a}, {name: B, value: b}|{name: A, value: a}, {name: B, value: b}, {name: A, value: c}|{name: B, value: b}, {name: A, value: ""}>>]
          ports: [<<{name: a, containerPort: 80}|{name: a, containerPort: 81}|{name: a, containerPort: 80}, {name: b, containerPort: 80, protocol: UDP}|{name: b, containerPort: 80, protocol: UDP}>>]
          livenessProbe: {<<httpGet: {port: 80}|tcpSocket: {port: 80}|exec: {command: [a]}|grpc: {port: 80}>>}
---
apiVersion: apps/v1
kind: DaemonSet
spec:
  <<|updateStrategy: {type: OnDelete}|updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}|updateStrategy: {rollingUpdate: {maxUnavailable: 2}}>>
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: a, image: a}]}
---
apiVersion: apps/v1
kind: StatefulSet
spec:
  serviceName: <<a|b>>
  <<|podManagementPolicy: OrderedReady|podManagementPolicy: Parallel>>
  <<|revisionHistoryLimit: 10|revisionHistoryLimit: 3|replicas: 2|minReadySeconds: 3>>
  <<|updateStrategy: {type: OnDelete}|updateStrategy: {type: RollingUpdate}|updateStrategy: {type: OnDelete, rollingUpdate: null}>>
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: a, image: <<"a:1"|"a:2">>}]}
  volumeClaimTemplates:
    - metadata: {name: data<<|, labels: {a: b}|, labels: {}|, annotations: null>>}
      <<|apiVersion: v1
      kind: PersistentVolumeClaim>>
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: <<1Gi|1024Mi|1073741824|2Gi>>}}<<|, volumeMode: Filesystem|, storageClassName: ""|, storageClassName: null|, selector: {}>>}
---
apiVersion: batch/v1
kind: Job
spec:
  <<|completions: 1|completions: 2|parallelism: 2|backoffLimit: 1|completionMode: NonIndexed|completionMode: Indexed
  completions: 2
  parallelism: 2|completionMode: Indexed
  completions: 3
  parallelism: 3>>
  template:
    <<|metadata: {labels: {a: b}}|metadata: {labels: null}|metadata: {annotations: {}}|metadata: {annotations: {at: "{{ randAlpha 8 }}"}}|metadata: null>>
    spec:
      restartPolicy: <<Never|OnFailure>>
      <<|securityContext: {}|dnsPolicy: ClusterFirst|affinity: {}|tolerations: []|hostNetwork: false>>
      containers: [{name: a, image: <<"a:1"|"a:2">><<|, imagePullPolicy: IfNotPresent|, securityContext: {}|, resources: {}|, resources: {limits: {cpu: 0.5}}|, resources: {limits: {cpu: 500m}}>>}]
---
apiVersion: v1
kind: Pod
spec:
  <<|activeDeadlineSeconds: 9|activeDeadlineSeconds: 5|restartPolicy: Always|restartPolicy: Never|tolerations: [{key: a, operator: Exists}]>>
  containers: [{name: a, image: <<"a:1"|"a:2"|a>><<|, imagePullPolicy: IfNotPresent|, args: [a]>>}]
---
apiVersion: v1
kind: PersistentVolumeClaim
spec:
  accessModes: [<<ReadWriteOnce|ReadWriteMany>>]
  resources: {requests: {storage: <<2Gi|2048Mi|1Gi>>}}
  storageClassName: <<a|b|"">>
  <<|volumeMode: Filesystem|volumeMode: Block>>
---
apiVersion: v1
kind: PersistentVolume
spec:
  capacity: {storage: <<1Gi|2Gi>>}
  accessModes: [<<ReadWriteOnce|ReadWriteMany>>]
  <<hostPath: {path: /a}|hostPath: {path: /b}|hostPath: {path: /a, type: ""}|csi: {driver: a, volumeHandle: a}|csi: {driver: a, volumeHandle: a, fsType: xfs}>>
  <<|nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}|nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}>>
---
# hook
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
roleRef: {kind: <<Role|ClusterRole>>, name: <<a|b>><<|, apiGroup: rbac.authorization.k8s.io>>}
subjects: [{kind: <<User|Group>>, name: a}]
---
# hook
apiVersion: storage.k8s.io/v1
kind: StorageClass
provisioner: example.com/<<a|b>>
<<|parameters: {}|parameters: {a: b}|reclaimPolicy: Delete|reclaimPolicy: Retain|allowVolumeExpansion: true>>
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
spec: {<<|attachRequired: true|attachRequired: false|podInfoOnMount: true|fsGroupPolicy: File|volumeLifecycleModes: [Persistent]|volumeLifecycleModes: [Ephemeral]>>}
---
# hook
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
value: <<1|2>>
<<|description: text|preemptionPolicy: Never|preemptionPolicy: PreemptLowerPriority>>
---
apiVersion: policy/v1
kind: PodDisruptionBudget
spec: {<<minAvailable: 1|maxUnavailable: 1|minAvailable: 1, maxUnavailable: null>>, selector: {matchLabels: {app: <<a|b>>}}}
---
apiVersion: autoscaling/<<v2|v1>>
kind: HorizontalPodAutoscaler
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: <<3|1>><<|, minReplicas: 2>>}
---
apiVersion: batch/v1
kind: CronJob
spec:
  schedule: <<"@daily"|"@hourly"|never>>
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: <<"a:1"|"a:2">>}]}}}}
---
apiVersion: v1
kind: <<ConfigMapList|List>>
items: <<[{metadata: {name: RELEASE-a}}]|[{apiVersion: v1, kind: ConfigMap, metadata: {name: RELEASE-a}}]|[]|null|[null]>>
---
apiVersion: v1
kind: Namespace
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: RELEASE.example.com
  scope: <<Namespaced|Namespaced|Cluster>>
  names: {plural: widgets, kind: Widget}
  versions: [<<{name: v1, served: true, storage: true, SCHEMA}|{name: v1, served: true, storage: true, SCHEMA}, {name: v2, served: true, storage: false, SCHEMA}|{name: v2, served: true, storage: true, SCHEMA}>>]
---
# hook
apiVersion: RELEASE.example.com/<<v1|v1|v2>>
kind: Widget
spec: {size: <<a|b>><<|, note: a>>}
