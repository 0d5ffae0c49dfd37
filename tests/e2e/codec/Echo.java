// Puts the codec of the kafka-clients jar on a pipe, for test_codec.py. echo.c describes the lines.

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.MemoryRecords;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.ResponseHeader;
import org.apache.kafka.common.utils.Utils;

public class Echo {
    static final HexFormat HEX = HexFormat.of();
    static final Set<String> BOOKKEEPING = Set.of("_unknownTaggedFields", "next", "prev");

    static String hex(ByteBuffer bytes) {
        return HEX.formatHex(Utils.toArray(bytes));
    }

    static Object show(Object value) throws IllegalAccessException {
        if (value instanceof Message) {
            Map<String, Object> members = new LinkedHashMap<>();
            for (Field field : value.getClass().getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !BOOKKEEPING.contains(field.getName())) {
                    field.setAccessible(true);
                    String name = field.getName().replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_").toLowerCase();
                    members.put(name, show(field.get(value)));
                }
            }
            return members;
        }
        if (value instanceof Iterable<?> items) {
            List<Object> shown = new ArrayList<>();
            for (Object item : items) {
                shown.add(show(item));
            }
            return shown;
        }
        if (value instanceof Uuid id) {
            return HEX.toHexDigits(id.getMostSignificantBits()) + HEX.toHexDigits(id.getLeastSignificantBits());
        }
        if (value instanceof MemoryRecords records) {
            return hex(records.buffer());
        }
        if (value instanceof ByteBuffer bytes) {
            return hex(bytes);
        }
        return value instanceof byte[] bytes ? HEX.formatHex(bytes) : value;
    }

    static Object echo(boolean isRequest, ApiMessageType api, short version, ByteBuffer frame)
            throws IllegalAccessException {
        short headerVersion = isRequest ? api.requestHeaderVersion(version) : api.responseHeaderVersion(version);
        ApiMessage message = isRequest ? api.newRequest() : api.newResponse();
        Message header;
        try {
            header = isRequest ? RequestHeader.parse(frame).data() : ResponseHeader.parse(frame, headerVersion).data();
            message.read(new ByteBufferAccessor(frame), version);
        } catch (RuntimeException refusal) {
            return null;
        }
        String encoded =
                hex(MessageUtil.toByteBuffer(header, headerVersion)) + hex(MessageUtil.toByteBuffer(message, version));
        return Map.of(
                "newest", api.highestSupportedVersion(false),
                "fields", show(message),
                "frame", HEX.toHexDigits(encoded.length() / 2) + encoded);
    }

    public static void main(String[] arguments) throws Exception {
        ObjectMapper json = new ObjectMapper();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            ApiMessageType api = ApiMessageType.fromApiKey(Short.parseShort(words[1]));
            ByteBuffer frame = ByteBuffer.wrap(HEX.parseHex(words[3]));
            Object shown = echo(words[0].equals("request"), api, Short.parseShort(words[2]), frame);
            System.out.write(json.writeValueAsBytes(shown));
            System.out.println();
        }
    }
}
