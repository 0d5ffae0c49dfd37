import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** The command line of the Java drivers. ../drivers.py describes it. */
abstract class Driver {
    record Pair(byte[] key, byte[] value) {}

    static final List<Integer> PARTITIONS = List.of(0, 1);
    private static final HexFormat HEX = HexFormat.of();
    private static final PrintStream OUTPUT = System.out;

    abstract void produce(String servers, String topic, String codec, List<Pair> records) throws Exception;

    /** The group may be null. */
    abstract void consume(String servers, String topic, String group, Future<?> inputEnded) throws Exception;

    static void report(int partition, long offset, byte[] key, byte[] value) {
        OUTPUT.println(partition + " " + offset + " " + HEX.formatHex(key) + " " + HEX.formatHex(value));
    }

    void run(String[] arguments) {
        // Some releases log to standard output.
        System.setOut(System.err);
        var lines = new BufferedReader(new InputStreamReader(System.in)).lines();
        String last = arguments.length > 3 ? arguments[3] : null;
        try {
            if (arguments[0].equals("produce")) {
                var records = lines.map(line -> line.split(" "))
                        .map(words -> new Pair(HEX.parseHex(words[0]), HEX.parseHex(words[1])));
                produce(arguments[1], arguments[2], last, records.toList());
            } else {
                consume(arguments[1], arguments[2], last, CompletableFuture.supplyAsync(lines::count));
            }
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }
}
