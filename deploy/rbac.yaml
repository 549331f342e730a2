# A namespace for a pool, and the least that its users must be allowed there.
# Whoever may create a Job can read the namespace's Secrets through it, so keep nothing else in it.
apiVersion: v1
kind: Namespace
metadata:
  name: codiva
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: codiva
  namespace: codiva
rules:
  # patch renews the deadline that ends an abandoned Job.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # kubectl opens a WebSocket with get, and its older kind of stream with create.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # Only an event says that a pod is over quota, or that a volume cannot be mounted.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: codiva
  namespace: codiva
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: codiva
subjects:
  # Name your own group or user here.
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: codiva-users
