package media

import (
	"bytes"
	"net/http"
	"testing"
)

func TestAFileIsOfTheFormatThatItsPathNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ has, wanted, gives string }{
		{"jpeg", "png", "image/png"}, {"png", "jpeg", "image/jpeg"}, {"webp", "webp", "image/webp"}, {"png", "v2", "image/png"}, {"webp", "png", ""},
	} {
		made, _ := placeholders.ReadFile("placeholders/image." + c.has)
		var out bytes.Buffer
		err := Convert(&out, bytes.NewReader(made), c.has, c.wanted)
		if got := http.DetectContentType(out.Bytes()); (err != nil) != (c.gives == "") || err == nil && got != c.gives {
			t.Errorf("%+v gave %s, %v", c, got, err)
		}
	}
}
