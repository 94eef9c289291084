# For the management cluster's API server: --audit-webhook-config-file.
# The address must be https: over plain HTTP the API server leaves the token out.
apiVersion: v1
kind: Config
current-context: flotsam
contexts:
  - name: flotsam
    context: {cluster: flotsam, user: api-server}
clusters:
  - name: flotsam
    cluster:
      server: https://127.0.0.1:8443/v1/kubernetes-audit
      certificate-authority: /etc/flotsam/ca.crt
users:
  - name: api-server
    user:
      # Or client-certificate and client-key, with `flotsam serve --client-ca`.
      tokenFile: /etc/flotsam/token
