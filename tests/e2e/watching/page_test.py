"""The status page in a real browser, and the routes behind it."""
import signal
import subprocess
import unittest

from browser import Browser
from programs import BIN, eventually
from watched_site import MARKUP, WIDE, WatchedSite, large_site, small_site

RACK1 = '#tree [data-key="rack1"]'


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def open(self, text, place="", **options):
        site = WatchedSite(self, text, **options)
        self.page.open(f"http://{site.api}/{place}")
        self.addCleanup(self.page.open, "about:blank")
        return site

    def await_refresh(self):
        before = self.page.text("#clock")
        eventually(lambda: self.page.text("#clock") != before)

    def drawn(self, part):
        return self.page.on(f"#plot .{part}", "getAttribute('d')")

    def test_it_follows_an_overload_and_keeps_users_text_as_text(self):
        page, site = self.page, self.open(small_site(), "#domain=rack1")
        page.await_text("#verdict", "Within every limit")
        self.assertIn("Enforcing", page.text("#mode"))
        self.assertIn("of 10 A", page.text('#tree [data-key="rack2 L3/"]'))

        site.fill_rack1()
        page.await_text(RACK1, "4 kW of 4.5 kW 89%")
        page.await_text("#verdict", "1 job held for power")
        page.await_text("#jobs", "rack1 is limited to 4.5 kW, and is 500 W short")
        self.assertIn(WIDE, page.text("#jobs"))

        site.emulate("load rack1 1kW")
        page.await_text('#jobs [data-key="frozen n1.2"]', "Cause: rack1 is 500 W over its limit")
        self.assertIn(MARKUP, page.text("#jobs"))
        self.assertEqual(page.run("document.querySelectorAll('#jobs img, #jobs b').length"), 0)
        eventually(lambda: self.drawn("excess") and self.drawn("expected"))
        self.assertIn("Peak measured 5 kW", page.text("#history"))
        self.assertIn("In 30 min", page.text("#history"))

        site.emulate("load rack1 4kW")
        page.await_text("#verdict", "rack1 is 500 W over its limit of 4.5 kW")
        page.await_text("#alarms", "over_limit rack1")
        self.assertIn("over", page.text(RACK1))

        for width in [320, 800, 3840]:
            page.resize(width, 900)
            eventually(lambda: page.on("html", "scrollWidth") <= width, f"a fit in {width} px")

        asked = [one["request"]["url"] for one in page.heard("Network.requestWillBeSent")]
        self.assertIn(f"http://{site.api}/v1/summary", asked)
        self.assertEqual([url for url in asked if not url.startswith(f"http://{site.api}/")], [])
        self.assertEqual(page.heard("Runtime.exceptionThrown") + page.heard("Log.entryAdded"), [])
        with self.assertRaisesRegex(AssertionError, "TrustedHTML"):
            page.run("document.body.innerHTML = '<p>'")

    def test_a_killed_job_is_remembered(self):
        site = self.open(small_site())
        site.submit("doomed", "--gpus", "3", "--no-freeze")
        self.page.await_text(RACK1, "4 kW of")
        site.emulate("load rack1 1kW")
        self.page.await_text("#jobs", "killed doomed n1.1")
        eventually(lambda: site.ask("jobs")["jobs"] == [])
        self.await_refresh()
        self.assertIn("rack1 is 500 W over its limit", self.page.text("#jobs"))

    def test_an_unknown_meter_is_a_gap_and_the_past_outlasts_a_reload(self):
        page, site = self.page, self.open(small_site(), "#domain=rack1")
        page.await_text("#history", "Peak measured 1 kW")
        site.emulate("fault rack1 silence")
        site.agents["n2"].stop()
        page.await_text(RACK1, "unknown of 4.5 kW")
        page.await_text("#meters", "1 of 2 trusted")
        page.await_text("#alarms", "meter_unknown")
        page.await_text("#nodes", "n2 unheard")
        eventually(lambda: self.drawn("unknown"))

        site.file.write_text(site.file.read_text().replace("4.5 kW", "4.2 kW"))
        site.controller.process.send_signal(signal.SIGHUP)
        page.await_text(RACK1, "of 4.2 kW")
        series = site.ask("domains/rack1/recent/5m")["series"][0]
        self.assertEqual({round(watts, -1) for watts in series["measured_w"] if watts is not None},
                         {1000})
        self.assertIsNone(series["measured_w"][-1])
        self.assertEqual(set(series["limit_w"]), {None, 4500, 4200})
        for path in ["/v1/domains/rack9/recent/5m", "/v1/domains/rack1/recent/7d",
                     "/page/..%2Fnode-types.toml"]:
            self.assertEqual(site.get(path)[0].status, 404)

    def test_it_says_when_the_controller_hangs_or_ends(self):
        page, site = self.page, self.open(small_site())
        page.await_text("#verdict", "Within every limit")
        site.controller.process.send_signal(signal.SIGSTOP)
        page.await_text("#verdict", "is not answering Everything below is out of date")
        self.assertIn("NO ANSWER", page.run("document.title"))
        self.assertIn("1 kW of 4.5 kW", page.text(RACK1))
        site.controller.stop(signal.SIGKILL)
        site.start_controller()
        page.await_text("#verdict", "Within every limit")
        self.assertEqual(page.on("body", "className"), "")

    def test_a_readers_certificate_opens_it_over_tls(self):
        site = WatchedSite(self, small_site(), nodes=(), tls=True)
        page = Browser(site.certs)
        self.addCleanup(page.close)
        page.open(f"https://{site.api}/#domain=rack1")
        page.await_text(RACK1, "1 kW of 4.5 kW")
        page.await_text("#history", "In 30 min")
        self.assertEqual(page.heard("Network.loadingFailed"), [])

    def test_what_is_in_shadow_says_so(self):
        for text, mode in [(small_site("shadow"), "Shadow mode"),
                           (small_site(rack1_mode="shadow"), "Partly enforcing 2 of 3 domains")]:
            site = self.open(text)
            site.fill_rack1()
            self.page.await_text("#mode", mode)
            self.assertEqual(self.page.run("document.title").startswith("SHADOW"),
                             mode == "Shadow mode")
            self.page.await_text('#jobs [data-key="held n1.3"]', "would be held")
            site.emulate("load rack1 9kW")
            self.page.await_text("#verdict", "limit of 4.5 kW, which is not enforced")
            self.doCleanups()

    def test_a_domain_that_may_not_freeze_says_so(self):
        self.open(small_site().replace('"kill"', '"hold"'))
        self.page.await_text('#tree [data-key="rack1"]', "up to hold")
        self.assertEqual(self.page.text("#tree").count("up to"), 1)

    def test_a_large_site_is_bounded_searchable_and_keeps_the_readers_place(self):
        page, site = self.page, self.open(large_site(250), nodes=())
        page.await_text("#nodes", "And 950 more")
        self.assertLess(len(site.get("/v1/summary")[1]), 200_000)

        page.on("#tree", "scrollTo(0, 900)")
        page.on('#tree [data-key="rack30"] button', "focus({preventScroll: true})")
        page.run("getSelection().selectAllChildren(document.querySelector('#nodes .name'))")
        self.await_refresh()
        self.assertEqual(page.run("[tree.scrollTop, String(getSelection()), "
                                  "document.activeElement.innerText]"), [900, "r0n1", "rack30"])

        subprocess.run([BIN / "headroom", "limit", "rack200", "1kW", "--api", site.api],
                       check=True, stdout=subprocess.DEVNULL)
        page.await_text("#tree li:nth-child(2)", "rack200 over tightened")
        page.on("#finder [type=checkbox]", "click()")
        self.assertIn("rack249", page.text("#tree li:nth-child(2)"))
        page.on("#finder [type=search]", "focus()")
        page.call("Input.insertText", text="RACK77")
        page.on("#tree li button", "click()")
        page.on('[data-span="24h"]', "click()")
        page.await_text("#history", "in steps of 10 min")
        self.assertEqual(page.run("location.hash"), "#domain=rack77&gauge=Total&span=24h")
