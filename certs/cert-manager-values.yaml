# helm install jobgate charts/jobgate --values certs/cert-manager-values.yaml ...
tls:
  mode: certManager
  certManager:
    # The issuer must put its CA in the Secret's ca.crt, as CA and Vault issuers do.
    issuerRef: {kind: ClusterIssuer, name: internal-ca}
