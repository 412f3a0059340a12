kinds:
  - resource: buckets.demo.example.com
    ignore: [spec.description]
    annotations: [demo.example.com/*]
    groups:
      storage: [spec.name, spec.tier, spec.retentionDays]
      access: [spec.users]
