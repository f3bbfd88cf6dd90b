apiVersion: crawloperator.dev/v1alpha1
kind: RetryPolicy
metadata:
  name: shops
spec:
  categories:
  - name: Network
    backoff: {strategy: Constant, initial: 200ms, jitterPercent: 0}
  - name: Server
    backoff: {strategy: Exponential, initial: 100ms, jitterPercent: 0}
  - name: Blocked
    maxRetries: 0
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: products
data:
  urls.txt: |
    ${SHOP}/p/chair
    ${SHOP}/p/flaky
    ${SHOP}/p/sold-out
    ${SHOP}/p/members-only
    ${BUSY}/p/table
---
apiVersion: crawloperator.dev/v1alpha1
kind: CrawlJob
metadata:
  name: shop
spec:
  sources:
  - configMap: {name: products, key: urls.txt}
  extract:
  - fields:
    - {name: price, css: .price, type: Number, required: true}
  retryPolicyRef: {name: shops}
  allowedNetworks: [${NETWORKS}]
  maxFailedPercent: 25
  fetchers:
    exitAfterIdle: 2s
