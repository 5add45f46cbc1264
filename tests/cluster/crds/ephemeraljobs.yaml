# A stand-in for Kruise's CRD: it checks nothing in the spec and, like Kruise's, prunes run records from the status.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ephemeraljobs.apps.kruise.io
spec:
  group: apps.kruise.io
  scope: Namespaced
  names: {kind: EphemeralJob, plural: ephemeraljobs, shortNames: [ejob]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                phase: {type: string}
                startTime: {type: string}
                completionTime: {type: string}
                match: {type: integer}
                waiting: {type: integer}
                running: {type: integer}
                succeeded: {type: integer}
                failed: {type: integer}
                conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
