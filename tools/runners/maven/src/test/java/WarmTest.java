// Surefire fetches its JUnit provider only once it has a test to run.
class WarmTest {
    @org.junit.jupiter.api.Test
    void runs() {}
}
