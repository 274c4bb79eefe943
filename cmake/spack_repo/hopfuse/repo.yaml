repo:
  namespace: hopfuse
  api: v2.2
