package modeltest

import "fmt"

func anthropicMessage(a *answer, blocks []object, stop any, output int64) object {
	u := a.usage
	return a.withUsage(
		object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.Model, "content": blocks, "stop_reason": stop},
		object{
			"input_tokens": u.Input, "output_tokens": output,
			"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite + u.CacheWrite1h,
			"cache_creation":  object{"ephemeral_5m_input_tokens": u.CacheWrite, "ephemeral_1h_input_tokens": u.CacheWrite1h},
			"server_tool_use": object{"web_search_requests": u.WebSearches},
		})
}

func anthropicTool(a *answer, i int, input object) object {
	return object{"type": "tool_use", "id": fmt.Sprintf("toolu_%s%d", a.id, i), "name": a.Tools[i].Name, "input": input}
}

func anthropicStop(a *answer) string { return a.stop("end_turn", "tool_use", "max_tokens") }

func anthropicWhole(a *answer) object {
	blocks := []object{}
	if a.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": a.Text})
	}
	for i, tool := range a.Tools {
		blocks = append(blocks, anthropicTool(a, i, tool.Input))
	}
	return anthropicMessage(a, blocks, anthropicStop(a), a.usage.Output)
}

func anthropicEvents(a *answer) (opening, closing []object) {
	events := []object{{"type": "message_start", "message": anthropicMessage(a, []object{}, nil, 1)}}
	index := 0
	addBlock := func(block object, deltas ...object) {
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": block})
		for _, delta := range deltas {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
		index++
	}
	if a.Text != "" || len(a.Tools) == 0 {
		var deltas []object
		for _, piece := range a.pieces() {
			deltas = append(deltas, object{"type": "text_delta", "text": piece})
		}
		addBlock(object{"type": "text", "text": ""}, deltas...)
	}
	for i, tool := range a.Tools {
		addBlock(anthropicTool(a, i, object{}), object{"type": "input_json_delta", "partial_json": encode(tool.Input)})
	}
	last := len(events) - 1
	return events[:last], []object{
		events[last],
		a.withUsage(object{"type": "message_delta", "delta": object{"stop_reason": anthropicStop(a)}}, object{"output_tokens": a.usage.Output}),
		{"type": "message_stop"},
	}
}
