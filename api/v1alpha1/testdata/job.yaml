# Sets every field of a CrawlJob, for the property test to mutate.
apiVersion: crawloperator.dev/v1alpha1
kind: CrawlJob
metadata: {name: full}
spec:
  urls: [https://example.com/]
  sources:
  - configMap: {name: lists, key: a.txt}
  - {list: "https://example.com/a.csv", column: href}
  - sitemap: https://example.com/sitemap.xml
  - bucket: {secretRef: {name: store}, key: a.txt}
  follow: {scope: Site, external: Check, css: a, jsonPath: $.links, include: [a], exclude: [b], maxDepth: 3, maxPages: 9}
  paginate: {urlPattern: a, jsonPath: $.next, linkHeader: false, queryParam: after}
  request:
    method: POST
    headers: {Accept: text/html}
    body: a=1
    userAgent: test
    timeout: 5s
    maxBodySize: 1Mi
    charset: utf-8
    caBundle: {name: roots, key: ca.pem}
  extract:
  - urlPattern: a
    each: {css: li}
    allowEmpty: true
    fields:
    - {name: a, css: b, attribute: c, pattern: d, type: Number, decimalMark: ",", all: true, required: true}
    - {name: b, xpath: .//b}
  - json: {xpath: //script}
    fields:
    - {name: a, jsonPath: $.a}
  politeness: {robotsTxt: Ignore, concurrencyPerHost: 4, concurrencyPerSite: 6, delay: 1s}
  hosts:
  - {name: "*.example.com", politeness: {concurrencyPerHost: 1, delay: 2s}, headers: {Accept-Language: de}}
  credentials:
  - secretRef: {name: login}
  proxies: {secretRef: {name: exits}, rotation: Gateway}
  allowedNetworks: [10.0.0.0/8]
  output: {bodies: true, warc: true, bucket: {secretRef: {name: store}, prefix: a/}}
  retryPolicyRef: {name: full}
  fetchers:
    shards: 2
    concurrency: 8
    exitAfterIdle: 1m
    resources:
      requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi}
      limits: {cpu: 2, memory: 1Gi, ephemeral-storage: 1Gi}
    serviceAccountName: crawler
    nodeSelector: {example.com/pool: spot}
    tolerations:
    - {key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 30}
  storage: {size: 1Gi, storageClassName: fast, whenDeleted: Delete}
  deadline: 1h
  maxFailedPercent: 0
  suspend: true
  runID: a
  schedule: "5 4 * * *"
  timeZone: Asia/Tokyo
  runHistoryLimit: 2
  redrive: {id: a, categories: [Auth], reasons: [Unauthorized], hosts: [example.com]}
