package modeltest

import "fmt"

// openaiUsage counts the cache as part of the input, under a format's own names.
func openaiUsage(a *answer, input, output string) object {
	u := a.usage
	return object{
		input: u.Prompt(), input + "_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite + u.CacheWrite1h},
		output: u.Output, output + "_details": object{"reasoning_tokens": u.Output / 2},
		"total_tokens": u.Prompt() + u.Output,
	}
}

func chatBody(a *answer, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": 1, "model": a.Model, "choices": append([]object{}, choices...)}
}

func chatTools(a *answer) (calls []object) {
	for i, tool := range a.Tools {
		calls = append(calls, object{
			"index": i, "id": fmt.Sprintf("call_%s%d", a.id, i), "type": "function",
			"function": object{"name": tool.Name, "arguments": encode(tool.Input)},
		})
	}
	return calls
}

func chatStop(a *answer) string { return a.stop("stop", "tool_calls", "length") }

func chatWhole(a *answer) object {
	message := object{"role": "assistant", "content": a.Text, "tool_calls": chatTools(a)}
	body := chatBody(a, "chat.completion", object{"index": 0, "message": message, "finish_reason": chatStop(a)})
	return a.withUsage(body, openaiUsage(a, "prompt_tokens", "completion_tokens"))
}

func chatEvents(a *answer) (opening, closing []object) {
	chunk := func(delta object, stop any) object {
		return chatBody(a, "chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": stop})
	}
	opening = []object{chunk(object{"role": "assistant", "content": ""}, nil)}
	for _, piece := range a.pieces() {
		opening = append(opening, chunk(object{"content": piece}, nil))
	}
	if len(a.Tools) > 0 {
		opening = append(opening, chunk(object{"tool_calls": chatTools(a)}, nil))
	}
	return opening, []object{
		chunk(object{}, chatStop(a)),
		a.withUsage(chatBody(a, "chat.completion.chunk"), openaiUsage(a, "prompt_tokens", "completion_tokens")),
	}
}

func responsesMessage(a *answer, content ...object) object {
	return object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": append([]object{}, content...)}
}

func responsesItems(a *answer) []object {
	items := []object{}
	if a.Text != "" {
		items = append(items, responsesMessage(a, object{"type": "output_text", "text": a.Text, "annotations": []object{}}))
	}
	for i, tool := range a.Tools {
		id := fmt.Sprintf("call_%s%d", a.id, i)
		if tool.Raw != "" {
			items = append(items, object{"type": "custom_tool_call", "id": "ctc_" + id, "call_id": id, "name": tool.Name, "input": tool.Raw})
		} else {
			items = append(items, object{"type": "function_call", "id": "fc_" + id, "status": "completed", "call_id": id, "name": tool.Name, "arguments": encode(tool.Input)})
		}
	}
	return items
}

func responsesStatus(a *answer) string { return a.stop("completed", "completed", "incomplete") }

func responsesWhole(a *answer) object {
	body := object{"id": "resp_" + a.id, "object": "response", "model": a.Model, "status": responsesStatus(a), "output": responsesItems(a)}
	if a.limited {
		body["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return a.withUsage(body, openaiUsage(a, "input_tokens", "output_tokens"))
}

func responsesEvents(a *answer) (opening, closing []object) {
	opening = []object{{"type": "response.created", "response": object{"id": "resp_" + a.id, "created_at": 1, "model": a.Model}}}
	if a.Text != "" {
		opening = append(opening, object{"type": "response.output_item.added", "output_index": 0, "item": responsesMessage(a)})
	}
	for _, piece := range a.pieces() {
		opening = append(opening, object{
			"type": "response.output_text.delta", "item_id": "msg_" + a.id, "output_index": 0, "content_index": 0, "delta": piece,
		})
	}
	for i, item := range responsesItems(a) {
		closing = append(closing, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	return opening, append(closing, object{"type": "response." + responsesStatus(a), "response": responsesWhole(a)})
}
