package gateway

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
)

// Upper bounds, in tokens, on what is not text.
const (
	preambleTokens = 1024      // a vendor's own words about tools and formats
	turnTokens     = 128       // its framing of what one turn adds
	valueTokens    = 4         // the punctuation around a JSON value
	imageTokens    = 50_000    // vendors scale an image down to less than this
	windowTokens   = 1_100_000 // the largest context window: a document, a recording or a reference may fill it
)

const (
	// mostLost is how much of an earlier prompt may be missing from one that is
	// measured against it. A rewritten conversation can bring back what the vendor had left out.
	mostLost   = 1024
	remembered = 8 // prompts: a program may keep several conversations going
)

// prompt is a request's input, as pieces that can be recognised in a later one.
// Text is a token for every byte, which no tokenizer exceeds.
type prompt struct {
	setting   string // prompts are comparable when they agree in this
	pieces    map[uint64]piece
	unsettled int64 // tokens of what the vendor may read differently each time
	cacheHour bool
}

type piece struct {
	tokens    int64 // of all its occurrences
	reasoning bool  // it is encrypted, and stands for output of an earlier reply
}

var seed = maphash.MakeSeed()

func promptOf(model string, body object) *prompt {
	p := &prompt{setting: model + body["context_management"].Raw + body["reasoning"].Raw, pieces: map[uint64]piece{}}
	for key, value := range body {
		if key != "metadata" && key != "client_metadata" {
			p.walk(key, value, 0)
		}
	}
	return p
}

// deepest is where a value is taken whole, so that nesting cannot make the walk slow.
const deepest = 12

// What is under these keys is data or a schema, whatever it looks like.
var dataKeys = []string{"input", "args", "response", "input_schema", "parameters", "parametersJsonSchema", "schema"}

func (p *prompt) walk(key string, value gjson.Result, depth int) {
	switch {
	case key == "cache_control": // it moves from turn to turn
		p.cacheHour = p.cacheHour || value.Get("ttl").Str == "1h"
	case value.Type != gjson.JSON, depth > 0 && slices.Contains(dataKeys, key), depth == deepest:
		p.add(key, value.Raw, int64(len(value.Raw)))
	case value.IsArray():
		p.add(key, "", 0)
		for _, element := range value.ForEach {
			p.walk("", element, depth+1)
		}
	default:
		p.walkObject(key, value, depth)
	}
}

func (p *prompt) walkObject(key string, value gjson.Result, depth int) {
	members := objectOf(value)
	tokens, inline := media(key, members)
	switch {
	case tokens > 0 && inline:
		p.add(key, value.Raw, tokens)
	case tokens > 0:
		p.unsettled += tokens
	case members.has("defer_loading"): // a few bytes in a later turn can bring the whole tool in
		p.unsettled += int64(len(value.Raw))
	default:
		p.add(key, "", 0)
		for name, member := range members {
			p.walk(name, member, depth+1)
		}
	}
}

// media bounds a part whose tokens are not its bytes, and says whether its content is in the request.
func media(key string, part object) (tokens int64, inline bool) {
	source := part["source"].Get("type").Str
	switch kind := part["type"].Str; {
	case kind == "image":
		return imageTokens, source == "base64"
	case kind == "input_image", kind == "image_url":
		return imageTokens, strings.HasPrefix(part["image_url"].Str+part["image_url"].Get("url").Str, "data:")
	case kind == "document" && source != "text" && source != "content":
		return windowTokens, source == "base64"
	case kind == "input_file", kind == "file", kind == "input_audio":
		return windowTokens, part.has("file_data") || part.has("input_audio") || part["file"].Get("file_data").Exists()
	case key == "inlineData", key == "inline_data":
		if strings.HasPrefix(part["mimeType"].Str+part["mime_type"].Str, "image/") {
			return imageTokens, true
		}
		return windowTokens, true
	case key == "fileData", key == "file_data", kind == "item_reference", len(part) == 1 && part.has("id") && key == "":
		return windowTokens, false
	default:
		return 0, false
	}
}

func (p *prompt) add(key, content string, tokens int64) {
	id := maphash.String(seed, content) + 31*maphash.String(seed, key)
	p.pieces[id] = piece{
		tokens:    p.pieces[id].tokens + tokens + int64(len(key)) + valueTokens,
		reasoning: key == "signature" || key == "data" || key == "encrypted_content" || key == "thoughtSignature",
	}
}

// beyond counts the tokens of what p has and q has not, and says whether reasoning is among it.
func (p *prompt) beyond(q *prompt) (tokens int64, reasoning bool) {
	for id, piece := range p.pieces {
		if more := piece.tokens - q.pieces[id].tokens; more > 0 {
			tokens, reasoning = tokens+more, reasoning || piece.reasoning
		}
	}
	return tokens, reasoning
}

// history keeps what the vendor counted for the latest prompts.
type history struct {
	mu      sync.Mutex
	counted []counted
}

type counted struct {
	*prompt

	usage meter.Usage
}

func (h *history) add(p *prompt, usage meter.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counted = append(h.counted[max(len(h.counted)+1-remembered, 0):], counted{p, usage})
}

// bound is the most tokens that the vendor can count for p: its count for an
// earlier prompt that p goes on from, and the bound of what p adds.
func (h *history) bound(p *prompt) int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, earlier := range slices.Backward(h.counted) {
		if lost, _ := earlier.beyond(p); earlier.setting != p.setting || lost > mostLost {
			continue
		}
		added, reasoning := p.beyond(earlier.prompt)
		if reasoning {
			added += earlier.usage.Output
		}
		return earlier.usage.Prompt() + added + p.unsettled + turnTokens
	}
	whole, _ := p.beyond(&prompt{})
	return whole + p.unsettled + preambleTokens
}
