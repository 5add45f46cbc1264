# Two containers of one name.
apiVersion: apps.kruise.io/v1alpha1
kind: EphemeralJob
metadata:
  name: twins
spec:
  selector:
    matchLabels:
      app: shop
  template:
    ephemeralContainers:
      - name: probe
        image: busybox:1.36
      - name: probe
        image: alpine:3.21
