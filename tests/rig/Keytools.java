import java.util.Scanner;

/** Runs keytool for each line of tab-separated words, in one JVM. A line -Dname sets that property for the rest. */
class Keytools {
    public static void main(String[] none) throws Exception {
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine();) {
            String line = lines.nextLine();
            if (line.startsWith("-D"))
                System.setProperty(line.substring(2), "");
            else
                sun.security.tools.keytool.Main.main(line.split("\t"));
        }
    }
}
