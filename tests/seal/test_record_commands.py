"""Tables as a format of keygen, encaps, decaps, pubkey, convert and inspect."""

import json

from fleet import IDS, FleetTest
from support import BAD_INPUT, USAGE, WRONG_KEY, main

ENCAPS = "encaps --public-key fleet.csv --ciphertext ct --shared-secret sent"
DECAPS = "decaps --secret-key keys.csv --ciphertext ct --shared-secret received"


class RecordCommands(FleetTest):
    def test_keygen_numbers_keys_without_ids(self):
        self.write("seeds", bytes(range(64)) * 300)
        for form in ("csv", "hex"):
            self.succeeds(
                f"keygen --scheme ml-kem-512 --seeds seeds --input-format raw --format {form}",
                f"--public-key pk.{form} --secret-key sk.{form}",
            )
        for name, column in (("pk", "public_key"), ("sk", "secret_key")):
            rows = [
                [str(i + 1), "ml-kem-512", line]
                for i, line in enumerate(self.read(f"{name}.hex").decode().split())
            ]
            self.assertEqual(self.rows(f"{name}.csv"), [["id", "scheme", column], *rows])

    def test_decaps_pairs_by_id(self):
        for flags in ("--scheme x-wing", "--scheme ml-kem-768", "--scheme ctru-768 --compact"):
            self.make_keys(IDS, flags)
            self.succeeds(ENCAPS, "--force")
            header, *rows = self.rows("ct")
            self.write_rows("ct", [header, *reversed(rows[1:])])
            self.succeeds(DECAPS, "--force")
            self.assertEqual(list(self.values("received").items()), list(self.values("sent").items())[:0:-1])
            self.assertEqual(self.rows("received")[0], ["id", "scheme", "shared_secret"])

    def test_decaps_names_damaged_keys_and_bad_ciphertexts(self):
        self.make_keys(IDS, "--scheme x25519-ml-kem-768")
        self.succeeds(ENCAPS)
        keys, ciphertexts = self.rows("keys.csv"), self.rows("ct")
        keys[1][2] = keys[2][2][:600] + keys[1][2][600:]
        ciphertexts[3][2] = ciphertexts[3][2][:-64] + "00" * 32
        self.write_rows("keys.csv", keys)
        self.write_rows("ct", ciphertexts)
        lines = self.bad_rows(DECAPS, "--keep-going", writes=True)
        self.assert_lines(
            lines, "keys.csv: line 2: id '007': expected a valid", "ct: line 4: id 'SN-3'", "2 bad rows"
        )
        self.assertEqual(self.values("received"), {each: self.values("sent")[each] for each in IDS[1::2]})

    def test_containers_still_name_their_keys(self):
        self.succeeds(ENCAPS, "--format ctru")
        self.succeeds(DECAPS)
        self.assertEqual(list(self.values("received")), IDS)
        self.assertEqual(b"".join(self.values("received").values()), self.read("sent"))
        header, *rows = self.rows("keys.csv")
        self.write_rows("keys.csv", [header, *reversed(rows)])
        self.fails(WRONG_KEY, DECAPS, "--force")

    def test_many_records_for_one_key(self):
        self.make_keys(["only"])
        self.succeeds(ENCAPS, "--count 300")
        self.succeeds(DECAPS)
        self.assertEqual(self.rows("sent")[0], ["scheme", "shared_secret"])
        self.assertEqual([row[-1] for row in self.rows("received")], [row[-1] for row in self.rows("sent")])

    def test_pubkey_convert_and_inspect(self):
        self.make_keys([f"d{i}" for i in range(300)], "--scheme ml-kem-512 --compact")
        self.assertEqual(self.succeeds("pubkey --secret-key keys.csv --public-key -"), self.read("fleet.csv"))
        self.succeeds("convert keys.csv --format csv -o expanded.csv")
        self.assertEqual(
            self.succeeds("pubkey --secret-key expanded.csv --public-key -"), self.read("fleet.csv")
        )
        self.succeeds("convert fleet.csv -o fleet.ctru")
        facts = json.loads(self.succeeds("inspect --json fleet.ctru"))
        self.assertEqual(json.loads(self.succeeds("inspect --json fleet.csv")), facts | {"format": "csv"})
        for name, ids in (("fleet.csv", ["d4", "d299"]), ("fleet.ctru", ["5", "300"])):
            self.succeeds("convert --records 5,300 --format csv -o some.csv --force", name)
            keys = self.values("fleet.csv")
            self.assertEqual(self.values("some.csv"), dict(zip(ids, [keys["d4"], keys["d299"]], strict=True)))
        self.succeeds("convert fleet.csv some.csv --format csv -o joined.csv")
        self.assertEqual(self.rows("joined.csv"), self.rows("fleet.csv") + self.rows("some.csv")[1:])
        self.fails(
            BAD_INPUT,
            "convert some.csv joined.csv --format csv -o new",
            saying="id '5' is in an earlier file",
        )

    def test_rows_are_left_out_only_where_ids_show_it(self):
        self.fails(USAGE, ENCAPS, "--keep-going --format raw", saying="--format csv")
        self.succeeds(ENCAPS, "--format raw")
        self.fails(USAGE, DECAPS, "--keep-going", saying="by their order")


if __name__ == "__main__":
    main()
