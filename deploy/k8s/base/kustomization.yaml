# What both variants share.
images:
  - name: ablage
    # Set this to where you have pushed the image.
    newName: registry.invalid/ablage
    newTag: 0.1.0

# Every pod gets these, so they hold no secret. A change restarts the pods.
configMapGenerator:
  - name: ablage
    literals:
      - ABLAGE_EVENTS_ADDRESS=dns:///ablage-events:50051
      - ABLAGE_INGEST_ADDRESS=dns:///ablage-ingest:50052
      - ABLAGE_METRICS_LISTEN=0.0.0.0:9464
      - ABLAGE_OCR_LANGUAGES=deu+eng
      - TMPDIR=/tmp

resources:
  - namespace.yaml
  - events.yaml
  - ingest.yaml
  - gateway.yaml
  - extract.yaml
  - ocr.yaml
  - enrich.yaml
  - budgets.yaml
  - network.yaml
