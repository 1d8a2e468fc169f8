package gateway

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
)

// These are upper bounds, in tokens, on the parts of a prompt that are not text.
const (
	preambleTokens = 1024      // instructions that the vendor adds about tools and formats
	turnTokens     = 128       // the framing that the vendor adds to one turn
	valueTokens    = 4         // the punctuation around a JSON value
	imageTokens    = 50_000    // vendors scale an image down to less than this
	windowTokens   = 1_100_000 // the largest context window: a document, a recording or a reference may fill it
)

const (
	// maxDropped is how many tokens of an earlier prompt may be missing from a new one that uses it as a basis. If more
	// is missing, the conversation was rewritten and may now include content that the vendor did not count before.
	maxDropped = 1024
	remembered = 8 // how many prompts are kept; a program may hold several conversations
)

// prompt is a request's input, split into hashed pieces that can be recognised in a later request. Text counts as one
// token per byte, which no tokenizer exceeds.
type prompt struct {
	setting   string // two prompts are comparable only if this is equal
	pieces    map[uint64]piece
	unsettled int64 // tokens that the vendor may count differently in each request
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

// maxDepth is the depth at which a value is treated as one piece, so that deep nesting cannot make the walk slow.
const maxDepth = 12

// dataKeys hold tool data or schemas. Their values count as text, even if they look like media parts.
var dataKeys = []string{"input", "args", "response", "input_schema", "parameters", "parametersJsonSchema", "schema"}

func (p *prompt) walk(key string, value gjson.Result, depth int) {
	switch {
	case key == "cache_control": // it moves from turn to turn
		p.cacheHour = p.cacheHour || value.Get("ttl").Str == "1h"
	case value.Type != gjson.JSON, depth > 0 && slices.Contains(dataKeys, key), depth == maxDepth:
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

// media returns an upper bound on the tokens of an image, document or other part whose size says nothing of its tokens,
// and whether its content is inline. It returns zero for any other part.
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

// beyond counts the tokens that are in p but not in q, and reports whether they include reasoning.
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

// size is what is known of a prompt's tokens.
type size struct {
	earlier meter.Usage // the vendor's count for a prompt that it continues
	guessed int64       // an upper bound on the rest
}

// bound is the most tokens that the vendor will count.
func (s size) bound() int64 { return s.earlier.Prompt() + s.guessed }

// likely is how the prompt would probably be billed. A vendor that has used its cache for a conversation goes on doing so.
func (s size) likely() meter.Usage {
	return meter.Usage{CacheRead: s.earlier.Prompt() - s.earlier.Input, Input: s.earlier.Input + meter.EstimateTokens(s.guessed)}
}

func (h *history) size(p *prompt) size {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, earlier := range slices.Backward(h.counted) {
		if lost, _ := earlier.beyond(p); earlier.setting != p.setting || lost > maxDropped {
			continue
		}
		added, reasoning := p.beyond(earlier.prompt)
		if reasoning {
			added += earlier.usage.Output
		}
		return size{earlier.usage, added + p.unsettled + turnTokens}
	}
	whole, _ := p.beyond(&prompt{})
	return size{guessed: whole + p.unsettled + preambleTokens}
}
