#!/usr/bin/env bash
# Times each way of listing, extracting, storing and reading through the plugin, on one core, and prints a Markdown table.
# Crawls of real pages take PAGES of them; lists, outcomes and the redrive take 50 times as many URLs.
#
#   bench/interfaces.sh 20000
#
# It needs nginx, tinyproxy, SeaweedFS's weed, GNU time, curl, postgresql-doc-15, iproute2 and root.
set -euo pipefail
pages=${1:?the number of pages}
urls=$((50 * pages))
source "$(dirname "$0")/isolate.sh"

site=http://127.0.0.1
ln -s /usr/share/doc/postgresql-doc-15/html doc
(cd doc && ls ./*.html) | awk -v pages="$pages" -v site=$site \
  '{ name[NR] = substr($0, 3) } END { for (n = 0; n < pages; n++) printf "%s/doc/%s?n=%d\n", site, name[1 + n * 7 % NR], n }' >doc.txt
seq -f "$site/api.json?n=%.0f" "$pages" >api.txt
seq 50 | awk 'BEGIN { printf "{\"items\":[" } { printf "%s{\"id\":%d,\"name\":\"Item %d\",\"tags\":[\"a\",\"b\"],\"offer\":{\"price\":%d.5}}",
  (NR > 1 ? "," : ""), $1, $1, $1 } END { print "]}" }' >api.json
printf 'User-agent: *\nDisallow: /closed/\n' >robots.txt
seq -f "$site/closed/%.0f" "$urls" >closed.txt
seq -f "$site/mended/%.0f" "$urls" >mended.txt
awk 'BEGIN { print "sku,url,name" } { printf "%d,%s,\"Item, no. %d\"\n", NR, $0, NR }' closed.txt >closed.csv
awk '{ printf "{\"url\":\"%s\",\"meta\":{\"sku\":%d}}\n", $0, NR }' closed.txt >closed.jsonl
split -l 50000 closed.txt part-
for part in part-*; do
  { echo '<urlset>' && sed 's|.*|<url><loc>&</loc><lastmod>2026-01-01</lastmod></url>|' "$part" && echo '</urlset>'; } | gzip >"$part.xml.gz"
  echo "<sitemap><loc>$site/$part.xml.gz</loc></sitemap>"
done | { echo '<sitemapindex>' && cat && echo '</sitemapindex>'; } >sitemap.xml

cat >nginx.conf <<END
pid $work/nginx.pid;
events {}
http {
  access_log off;
  keepalive_requests 10000000;
  types { text/html html; application/json json; }
  server {
    listen 127.0.0.1:80;
    root $work;
    location /mended/ { if (!-f $work/is-mended) { return 422; } return 200 ok; }
  }
}
END
printf 'Listen 127.0.0.1\nPort 8899\nMaxClients 200\nLogLevel Critical\n' >tinyproxy.conf
echo '{"identities":[{"name":"bench","actions":["Admin"],"credentials":[{"accessKey":"id","secretKey":"key"}]}]}' >s3.json
mkdir store
taskset -c 1 nginx -c "$work/nginx.conf" -e stderr
taskset -c 1 tinyproxy -c tinyproxy.conf >tinyproxy.log 2>&1
taskset -c 1 weed -logtostderr server -ip=127.0.0.1 -master.telemetry=false -dir=store -master.volumeSizeLimitMB=256 -volume.max=32 \
  -volume.minFreeSpace=0 -s3 -s3.config=s3.json -s3.localSocket=s3.sock -filer.localSocket=filer.sock >weed.log 2>&1 &
put() {
  curl -fsS -o /dev/null --retry 60 --retry-delay 1 --retry-all-errors --aws-sigv4 aws:amz:us-east-1:s3 --user id:key \
    -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' -X PUT --data-binary "$2" "$site:8333/$1" 2>curl.log
}
# The store takes seconds to start, and then holds its second object up until it has made its volumes.
put crawls '' && put crawls/first 1 && put crawls/second 2

# job writes a manifest with these lines of spec, and clears the folder.
job() {
  rm -rf out
  {
    printf '%s\n' 'apiVersion: crawloperator.dev/v1alpha1' 'kind: CrawlJob' 'metadata: {name: bench}' 'spec:'
    printf '  %s\n' 'allowedNetworks: [127.0.0.0/8]' 'politeness: {concurrencyPerHost: 64}' "$@"
    printf -- '---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}\n' pool "proxies: '$site:8899'" \
      store "bucketURL: 's3://crawls?endpoint=$site:8333', accessKeyID: id, secretAccessKey: key"
  } >job.yaml
}

# measure prints a row for a command of the plugin that deals with that many items.
measure() {
  local name=$1 items=$2
  shift 2
  sync
  taskset -c 0 time -f '%e %U %S %M' -o usage "$plugin" "$@" --dir out >output 2>errors || [[ ${fails:-} ]] || { cat errors && exit 1; }
  tail -n 1 usage | awk -v name="$name" -v items="$items" \
    '{ printf "| %s | %d | %.2f s | %.1f µs | %.0f MiB |\n", name, items, $1, ($2 + $3) * 1e6 / items, $4 / 1024 }'
}

# crawl measures the job, and checks that so many URLs ended in that state.
crawl() {
  local name=$1 items=$2 state=$3
  measure "$name" "$items" run -f job.yaml
  (($("$plugin" urls --dir out --state "$state" -o json | wc -l) == items)) || { cat errors && exit 1; }
}

doc="sources: [{list: '$site/doc.txt'}]" api="sources: [{list: '$site/api.txt'}]"
css='extract: [{fields: [{name: title, css: title, required: true}, {name: text, css: "div.sect1 > p"}]}]'
printf '%s\n' '| Interface | Items | Time | CPU an item | Peak memory |' '| --- | ---: | ---: | ---: | ---: |'
job "urls: ['$site/api.json']" && crawl 'Start-up and one URL' 1 Succeeded
job "$doc" "$css" && crawl 'CSS' "$pages" Succeeded
job "$doc" 'extract: [{fields: [{name: text, css: "p:first-of-type"}]}]' && crawl 'CSS that needs the whole tree' "$pages" Succeeded
job "$doc" 'extract: [{fields: [{name: title, xpath: //title, required: true}, {name: text, xpath: "//div[@class=\"sect1\"]/p"}]}]'
crawl 'XPath' "$pages" Succeeded
job "$doc" 'extract: [{each: {css: "a[href]"}, allowEmpty: true, fields: [{name: to, attribute: href}, {name: text}]}]'
crawl '`each` link' "$pages" Succeeded
job "$api" 'extract: [{each: {jsonPath: "$.items[*]"}, fields: [{name: id, jsonPath: $.id}, {name: price, jsonPath: $.offer.price}]}]'
crawl 'JSONPath, `each` of 50' "$pages" Succeeded
measure '`results`' "$urls" results
measure '`results -o csv`' "$urls" results -o csv
job "$doc" && crawl 'Bodies' "$pages" Succeeded
job "$doc" 'output: {bucket: {secretRef: {name: store}}}' && crawl 'Bodies, to S3' "$pages" Succeeded
measure '`results`, from S3' "$pages" results -f job.yaml
job "$doc" "$css" 'output: {warc: true}' && crawl 'CSS and WARC' "$pages" Succeeded
job "$doc" "$css" 'proxies: {secretRef: {name: pool}}' && crawl 'CSS, through a proxy' "$pages" Succeeded

# robots.txt forbids these URLs, so each is read, queued and given its outcome with no request. With none fetched, the job fails.
for format in txt csv jsonl; do
  job "sources: [{list: '$site/closed.$format'}]" && fails=yes crawl "List, .$format" "$urls" Skipped
done
job "sources: [{sitemap: '$site/sitemap.xml'}]" && fails=yes crawl 'Sitemaps, gzipped' "$urls" Skipped

job "sources: [{list: '$site/mended.txt'}]" && fails=yes crawl 'Dead letters' "$urls" DeadLettered
measure '`urls`' "$urls" urls
measure '`urls -o json`' "$urls" urls -o json
touch is-mended && "$plugin" redrive --dir out >/dev/null
crawl 'Redrive, with its requests' "$urls" Succeeded
