# NodePort or ClusterIP. Without it the CRD's default applies.
serviceType: null
