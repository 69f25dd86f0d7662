# Set the host in both places, and put its certificate into the secret ablage-tls.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ablage
  annotations:
    # For ingress-nginx, which would refuse a file over 1 MB. The archive has a limit of its own.
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
    # Addresses hold search words and sign-in links.
    nginx.ingress.kubernetes.io/enable-access-log: "false"
spec:
  tls:
    - {hosts: [ablage.example.org], secretName: ablage-tls}
  rules:
    - host: ablage.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: ablage, port: {name: http}}}
