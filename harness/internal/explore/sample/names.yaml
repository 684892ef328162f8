# Valid samples of Kubernetes' types, by the names that charts give them. A name matches the end of a key,
# in any letter case; the first match wins. Lists and maps have two entries, so that indentation shows.
# The word "sample" becomes one that is particular to the value.
- names: [tolerations]
  value: [{key: dedicated, operator: Equal, value: app, effect: NoSchedule}, {key: spot, operator: Exists}]
- names: [topologySpreadConstraints]
  value:
    - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
- names: [envFrom]
  value: [{configMapRef: {name: sample-one}}, {secretRef: {name: sample-two}}]
- names: [env, envs, envVars]
  value: [{name: SAMPLE_ONE, value: one}, {name: SAMPLE_TWO, value: two}]
- names: [volumeMounts]
  value: [{name: sample-one, mountPath: /sample/one}, {name: sample-two, mountPath: /sample/two}]
- names: [volumes]
  value: [{name: sample-one, emptyDir: {}}, {name: sample-two, emptyDir: {}}]
- names: [initContainers]
  value: [{name: sample-init-one, image: example.com/one:1}, {name: sample-init-two, image: example.com/two:1}]
- names: [containers, sidecars]
  value: [{name: sample-one, image: example.com/one:1}, {name: sample-two, image: example.com/two:1}]
- names: [hostAliases]
  value: [{ip: 192.0.2.1, hostnames: [one.example.com]}, {ip: 192.0.2.2, hostnames: [two.example.com]}]
- names: [imagePullSecrets]
  value: [{name: sample-one}, {name: sample-two}]
- names: [sourceRanges]
  value: [192.0.2.0/24, 198.51.100.0/24]
- names: [IPs]
  value: [192.0.2.1, 192.0.2.2]
- names: [nodePorts]
  value: [30081, 30082]
- names: [ipFamilies]
  value: [IPv4, IPv6]
- names: [accessModes]
  value: [ReadWriteOnce, ReadOnlyMany]
- names: [args, flags]
  value: [--sample-one, --sample-two]
- names: [command]
  value: [sample-one, sample-two]
- names: [relabelings]
  value: [{action: labeldrop, regex: one}, {action: labeldrop, regex: two}]
- names: [extraDeploy, extraObjects, extraManifests]
  value: [{apiVersion: v1, kind: ConfigMap, metadata: {name: sample-one}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: sample-two}}]
- names: [annotations]
  value: {example.com/sample-one: first, example.com/sample-two: second}
- names: [labels, nodeSelector]
  value: {example.com/sample-team: first, example.com/sample-tier: second}
- names: [namespaceSelector]
  value: {any: true}
- names: [selector]
  value: {matchLabels: {example.com/team: first, example.com/tier: second}}
- names: [nodeAffinity]
  value:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]
- names: [podAffinity, podAntiAffinity]
  value:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {example.com/team: first}}}
- names: [affinity]
  value:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]
- names: [resources]
  value: {limits: {memory: 256Mi}, requests: {cpu: 100m, memory: 128Mi}}
- names: [limits, requests]
  value: {cpu: 100m, memory: 128Mi}
- names: [securityContext]
  value: {runAsNonRoot: true, runAsUser: 1001}
- names: [probe]
  value: {exec: {command: [sample]}, periodSeconds: 10}
- names: [lifecycle, lifecycleHooks]
  value: {postStart: {exec: {command: [sample]}}, preStop: {exec: {command: [sample]}}}
- names: [dnsConfig]
  value: {nameservers: [192.0.2.1], searches: [example.com]}
- names: [strategy]
  value: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
- names: [rules]
  value: [{apiGroups: [""], resources: [pods], verbs: [get]}, {apiGroups: [apps], resources: [deployments], verbs: [get]}]
- names: [metrics]
  value: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
- names: [tls]
  value: [{secretName: sample-one, hosts: [one.example.com]}, {secretName: sample-two, hosts: [two.example.com]}]
- names: [hosts]
  value: [one.example.com, two.example.com]
- names: [paths]
  value: [/one, /two]
- names: [sessionAffinityConfig]
  value: {clientIP: {timeoutSeconds: 300}}
- names: [sysctls]
  value: [{name: net.core.somaxconn, value: "1024"}, {name: net.ipv4.tcp_syncookies, value: "1"}]
- {names: [nodePort], value: 30080}
- {names: [port], value: 8080}
- {names: [host, hostname, domain], value: sample.example.com}
- {names: [clusterIP], value: 10.96.0.50}
- {names: [IP], value: 192.0.2.1}
- {names: [url], value: "https://sample.example.com"}
- {names: [subPath], value: sample}
- {names: [path, dir], value: /sample}
- {names: [size, memory, sizeLimit], value: 1Gi}
- {names: [interval, timeout], value: 30s}
- {names: [schedule], value: "0 1 * * *"}
- {names: [dnsPolicy], value: ClusterFirst}
- {names: [pathType], value: Prefix}
- {names: [protocol], value: TCP}
- {names: [pullPolicy], value: Always}
- {names: [familyPolicy], value: SingleStack}
- {names: [trafficPolicy], value: Cluster}
- {names: [trafficDistribution], value: PreferClose}
- {names: [sessionAffinity], value: ClientIP}
- {names: [podManagementPolicy], value: Parallel}
- {names: [unhealthyPodEvictionPolicy], value: AlwaysAllow}
- {names: [accessMode], value: ReadWriteOnce}
- {names: [loadBalancerClass], value: example.com/sample}
- {names: [topologyKey], value: kubernetes.io/hostname}
- {names: [timeZone], value: Etc/UTC}
- {names: [scheme], value: http}
- {names: [cidr], value: 192.0.2.0/24}
- {names: [caBundle], value: c2FtcGxl}
- {names: [apiVersion], value: example.com/v1}
- {names: [tag, version], value: 99.0.0}
- {names: [digest, sha], value: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
- {names: [minAvailable, maxUnavailable, replicas, limit], value: 1}
- {names: [seconds, targetCPU, targetMemory, percentage], value: 50}
