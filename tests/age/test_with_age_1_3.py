"""With age 1.3 or later, which CTRUGPU_AGE names, X-Wing files need no plugin."""

import os

import support
from age_support import SIZES, AgeTest, sample_key

AGE = os.environ.get("CTRUGPU_AGE")


class WithNewAgeTest(AgeTest):
    def setUp(self):
        if not AGE:
            self.skipTest("CTRUGPU_AGE does not name age 1.3 or later")
        super().setUp()

    def test_our_key(self):
        self.keygen(scheme="x-wing")
        self.assertEqual(self.age_gives(AGE + "-keygen", "-y key"), self.read("key.pub"))
        self.pass_both_ways(AGE, SIZES, plugin=False)

    def test_their_key(self):
        self.age_gives(AGE + "-keygen", "-pq -o key")
        self.succeeds("pubkey --secret-key key --public-key key.pub")
        self.pass_both_ways(AGE, [100], plugin=False)

    def test_the_plugins_label_admits_only_post_quantum_company(self):
        self.keygen()
        self.pass_both_ways(AGE, [100], plugin=True)
        file = self.age_gives(AGE, "-R key.pub -r " + sample_key("ml-kem-768", "recipient"), b"text")
        self.assertEqual(self.succeeds("decrypt -i key", input=file), b"text")
        mixed = self.age(AGE, "-R key.pub -r " + sample_key("x25519", "recipient"))
        self.assertNotEqual(mixed.returncode, 0)
        self.assertIn(b"incompatible recipients", mixed.stderr)

    def test_age_reads_the_most_recipients_that_we_write(self):
        self.keygen(scheme="ml-kem-768")
        self.write("many", self.read("key.pub") * 1024)
        file = self.succeeds("encrypt -R many", input=b"text")
        self.assertEqual(self.age_gives(AGE, "-d -i key", file, plugin=False), b"text")


if __name__ == "__main__":
    support.main()
