package modeltest

import (
	"encoding/json"
	"path"
	"strings"
)

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct{ Response json.RawMessage }
	}
}

func (c geminiContent) text() string {
	var blocks content
	for _, part := range c.Parts {
		blocks = append(blocks, block{Text: part.Text})
	}
	return blocks.text()
}

func parseGemini(r *Request) error {
	var b struct {
		Contents          []geminiContent
		SystemInstruction geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
		GenerationConfig  struct{ MaxOutputTokens int64 }
	}
	if err := json.Unmarshal([]byte(r.Body), &b); err != nil {
		return err
	}
	model, method, _ := strings.Cut(path.Base(r.Path), ":")
	r.Model, r.Stream = model, method == "streamGenerateContent"
	r.MaxTokens, r.System = b.GenerationConfig.MaxOutputTokens, b.SystemInstruction.text()
	for _, turn := range b.Contents {
		r.add(block{Role: strings.Replace(turn.Role, "model", "assistant", 1), Text: turn.text()})
		for _, part := range turn.Parts {
			if part.FunctionResponse != nil {
				r.ToolResults = append(r.ToolResults, string(part.FunctionResponse.Response))
			}
		}
	}
	for _, tool := range b.Tools {
		for _, function := range tool.FunctionDeclarations {
			r.Tools = append(r.Tools, function.Name)
		}
	}
	return nil
}

func geminiChunk(a *answer, candidate object, parts ...object) object {
	candidate["content"] = object{"role": "model", "parts": append([]object{}, parts...)}
	return object{"responseId": a.id, "modelVersion": a.Model, "candidates": []object{candidate}}
}

// geminiEnd counts the cache as part of the prompt, and reasoning apart from the output.
func geminiEnd(a *answer, text string) object {
	var parts []object
	if text != "" || len(a.Tools) == 0 {
		parts = append(parts, object{"text": text})
	}
	for _, tool := range a.Tools {
		parts = append(parts, object{"functionCall": object{"name": tool.Name, "args": tool.Input}})
	}
	chunk := geminiChunk(a, object{"finishReason": a.stop("STOP", "STOP", "MAX_TOKENS")}, parts...)
	if u := a.usage; !a.NoUsage {
		chunk["usageMetadata"] = object{
			"promptTokenCount": u.Prompt(), "cachedContentTokenCount": u.CacheRead, "totalTokenCount": u.Prompt() + u.Output,
			"candidatesTokenCount": u.Output - u.Output/2, "thoughtsTokenCount": u.Output / 2,
		}
	}
	return chunk
}

func geminiWhole(a *answer) object { return geminiEnd(a, a.Text) }

func geminiEvents(a *answer) (opening, closing []object) {
	for _, piece := range a.pieces() {
		opening = append(opening, geminiChunk(a, object{}, object{"text": piece}))
	}
	return opening, []object{geminiEnd(a, "")}
}
