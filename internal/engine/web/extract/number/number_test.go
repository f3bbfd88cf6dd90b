package number

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestReads(t *testing.T) {
	for _, c := range []struct{ text, mark, want string }{
		{"42", "", "42"}, {"9.50", "", "9.5"}, {"12,50 €", "", "12.5"}, {"007", "", "7"}, {"-0.00", "", "0"},
		{"$1,299.00", ".", "1299"}, {"1.299,00 €", ",", "1299"}, {"1,299", ".", "1299"}, {"1,299", ",", "1.299"},
		{"1,299,000", "", "1299000"}, {"1.299.000 ₫", "", "1299000"}, {"0.125", "", "0.125"}, {"1299.125", "", "1299.125"},
		{"1\u202f299,95\u00a0€", "", "1299.95"}, {"CHF 1’299.50", "", "1299.5"}, {"₹1,23,456.50", ".", "123456.5"},
		{"Rs.499", "", "499"}, {"kr. 499,-", "", "499"}, {"Fr. 19.–", "", "19"}, {"$.99", "", "0.99"}, {".5", "", "0.5"},
		{"Only 3 left.", "", "3"}, {"(128)", "", "128"}, {"(128 reviews)", "", "128"}, {"15%", "", "15"},
		{"-5", "", "-5"}, {"−5,5 °C", "", "-5.5"}, {"-$5.25", "", "-5.25"}, {"$-5", "", "-5"}, {"- US$ 5", "", "-5"},
		{"Discount: -10%", "", "-10"}, {"-.5", "", "-0.5"}, {"In-store price 5", "", "5"}, {"25 m²", "", "25"},
		{"5kg", "", "5"}, {"199 Kč", "", "199"}, {"￥１２８０", "", "1280"}, {"١٢٫٥", "", "12.5"}, {"\u200f45 ₪", "", "45"},
		{"1.5e-7", "", "1.5e-7"}, {"9007199254740993", "", "9007199254740993"}, {"4-pack", "", "4"},
	} {
		if got, err := Parse(c.text, c.mark); err != nil || string(got) != c.want {
			t.Errorf("Parse(%q, %q) = %s, %v; want %s", c.text, c.mark, got, err, c.want)
		}
	}
}

func TestNeverGuesses(t *testing.T) {
	for _, c := range []struct {
		mark, want string
		texts      []string
	}{
		{"", "set decimalMark", []string{"1,299", "1.299", "1.299,00", "$1,299.00"}},
		{",", `with decimalMark ","`, []string{"9.99", "1,299.00"}},
		{".", `with decimalMark "."`, []string{"12,50", "1.2.3", "1,2345"}},
		{"", "more than one", []string{"$10 $8", "10-20", "4.5 out of 5", "19€99", "19 99", "1.2.2024", "12:30", "1 234'567"}},
		{"", "multiplier", []string{"1.2k", "3M views", "$2 million", "1,5 Mio. €", "3万", "1½", "19⁹⁹"}},
		{"", "negative", []string{"5.00-", "($5.00)", "Sale - $5", "SKU-123"}},
		{"", "no number", []string{"", "Call for price", "-"}},
	} {
		for _, text := range c.texts {
			if got, err := Parse(text, c.mark); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("Parse(%q, %q) = %s, %v; want an error with %q", text, c.mark, got, err, c.want)
			}
		}
	}
}

func FuzzGivesValidJSON(f *testing.F) {
	for _, seed := range []string{"-$1,299.00", ".5", "1e3", "١٢٫٥"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, mark uint8) {
		if got, err := Parse(text, []string{"", ".", ","}[mark%3]); err == nil && !json.Valid([]byte(got)) {
			t.Errorf("Parse(%q) = %s", text, got)
		}
	})
}
