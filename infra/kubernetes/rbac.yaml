# Bind one of these roles to the user of the kubeconfig that Flotsam is given. Both only read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flotsam-witness # in a management cluster
rules:
  - {apiGroups: [core.gardener.cloud], resources: [shoots], verbs: [list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [list]}
  - {apiGroups: [hive.openshift.io], resources: [clusterdeployments], verbs: [list]}
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters], verbs: [list]}
  # A namespace names the project of a Shoot that has no technical ID yet.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flotsam-explain # in the cluster that `flotsam explain` looks at
rules:
  - apiGroups: [""]
    resources: [services, persistentvolumes, persistentvolumeclaims, nodes, pods, events]
    verbs: [list]
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
