package media

import (
	"bytes"
	"encoding/binary"
	"io"
)

// asWAV makes a file that can be played of bare samples: one channel, of 16 bits, low byte first.
func asWAV(samples []byte, rate int) io.Reader {
	const restOfHeader, formatSize, pcm, channels, sampleSize = 36, 16, 1, 1, 2
	size := len(samples)
	var header bytes.Buffer
	//nolint:gosec // a reply is far shorter than 4 GiB
	for _, field := range []any{
		[]byte("RIFF"), uint32(restOfHeader + size), []byte("WAVEfmt "), uint32(formatSize), uint16(pcm), uint16(channels),
		uint32(rate), uint32(rate * sampleSize), uint16(sampleSize), uint16(8 * sampleSize), []byte("data"), uint32(size),
	} {
		_ = binary.Write(&header, binary.LittleEndian, field) // a buffer takes anything
	}
	return io.MultiReader(&header, bytes.NewReader(samples))
}
