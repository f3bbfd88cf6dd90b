"""Does the crawl that job.json and urls.txt describe with Scrapy, and writes records.jsonl."""

import asyncio
import json
import random
import sys
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.httpobj import urlparse_cached

if "--version" in sys.argv:
    print(scrapy.__version__)
    sys.exit()

JOB = json.loads(Path("job.json").read_text())
URLS = Path("urls.txt").read_text().split()


def retry(request, cause, most, first_wait):
    """Returns the request's next attempt, or None if it has had its last."""
    retries = request.meta.get(cause, 0)
    if retries == most:
        return None
    wait = first_wait * 2**retries * random.uniform(0.8, 1.2)
    return request.replace(dont_filter=True, meta={**request.meta, cause: retries + 1, "due": time.monotonic() + wait})


class Backoff:
    """The peers' retry policy, which README.md sets out. Scrapy's own neither waits nor reads Retry-After.

    It limits each host itself, because a request in the downloader's queue is past the reach of a pause.
    """

    def __init__(self):
        self.slots = defaultdict(lambda: asyncio.Semaphore(JOB["perHost"]))
        self.paused_until = defaultdict(float)

    async def process_request(self, request):
        host = urlparse_cached(request).netloc
        if "due" in request.meta:
            await asyncio.sleep(request.meta["due"] - time.monotonic())
        await self.slots[host].acquire()
        while (pause := self.paused_until[host] - time.monotonic()) > 0:
            await asyncio.sleep(pause)

    def process_response(self, request, response):
        host = urlparse_cached(request).netloc
        if seconds := response.headers.get("Retry-After"):
            self.paused_until[host] = time.monotonic() + int(seconds)
        self.slots[host].release()
        if response.status == 429:
            return retry(request, "limited", 10, 0) or response
        if response.status >= 500:
            return retry(request, "failed", 5, 0.5) or response
        return response

    def process_exception(self, request, exception):
        self.slots[urlparse_cached(request).netloc].release()
        if again := retry(request, "failed", 5, 0.5):
            return again
        raise IgnoreRequest from exception


class Spider(scrapy.Spider):
    name = "bench"

    async def start(self):
        for url in URLS:
            # A list needs no set of visited URLs.
            yield scrapy.Request(url, dont_filter=not JOB["follow"])

    def parse(self, response):
        if not JOB["css"]:
            yield {"url": response.url, "body": response.text}
            return
        if found := response.css(JOB["css"]):
            yield {"url": response.url, "fields": {"value": " ".join(found[0].xpath("string()").get().split())}}
        elif JOB["storm"] and b"</html>" not in response.body:
            yield retry(response.request, "cut", 2, 1)
        if JOB["follow"]:
            yield from self.links(response)

    def links(self, response):
        """Drops fragments and repeats before it makes URLs, which LinkExtractor does only afterwards."""
        origin = urljoin(response.url, "/")
        for href in {href.partition("#")[0].strip() for href in response.xpath("//a/@href").getall()}:
            if (url := response.urljoin(href)).startswith(origin):
                yield scrapy.Request(url)


settings = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS": JOB["concurrency"],
    "CONCURRENT_REQUESTS_PER_DOMAIN": JOB["perHost"],
    "COOKIES_ENABLED": False,
    "DOWNLOAD_TIMEOUT": 30,
    "FEEDS": {"records.jsonl": {"format": "jsonlines", "encoding": "utf-8", "overwrite": True}},
    "HTTPPROXY_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "METAREFRESH_ENABLED": False,
    "REFERER_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}
if not JOB["follow"]:
    # The list already takes hosts in turn, and the default queue looks at every host for each request.
    settings["SCHEDULER_PRIORITY_QUEUE"] = "scrapy.pqueues.ScrapyPriorityQueue"
if JOB["certificate"]:
    settings["DOWNLOAD_HANDLERS"] = {"https": "scrapy.core.downloader.handlers.http2.H2DownloadHandler"}
if JOB["storm"]:
    # A request that waits in Backoff counts as in flight, and must not keep the others out.
    settings |= {"CONCURRENT_REQUESTS": len(URLS), "RETRY_ENABLED": False, "DOWNLOADER_MIDDLEWARES": {Backoff: 950}}
if JOB["throttle"]:
    # Its default first delay of 5 s would be most of a short crawl.
    settings |= {"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 1}

process = CrawlerProcess(settings)
process.crawl(Spider)
process.start()
